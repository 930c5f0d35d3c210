#include "engine/core/host_copy.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#define REFOCAL_HAS_SSE2
#endif

#include "engine/platform/platform.hpp"

namespace refocal {
namespace {

constexpr Index kCacheLine = 64;
/// A copy smaller than this is likely to be read again from the cache.
constexpr Index kLargeCopy = 2 * kMiB;
constexpr Index kSmallPiece = 256 * kKiB;

Index bytes_to_boundary(const std::byte* address, Index alignment) {
  return floor_mod(-reinterpret_cast<Index>(address), alignment);
}

/// Stores past the cache, which saves reading each line of the destination before it is overwritten.
void copy_streaming(const std::byte* from, std::byte* to, Index bytes) {
  Index done = 0;
#ifdef REFOCAL_HAS_SSE2
  done = std::min(bytes, bytes_to_boundary(to, kCacheLine));
  std::memcpy(to, from, done);
  for (; done + kCacheLine <= bytes; done += kCacheLine) {
    const auto* source = reinterpret_cast<const __m128i*>(from + done);
    auto* target = reinterpret_cast<__m128i*>(to + done);
    for (int i = 0; i < 4; ++i) _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
  }
  _mm_sfence();
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

}  // namespace

void host_copy(const Runs& runs, const std::byte* from, std::byte* to, Executor& executor) {
  const Index length = runs.run_bytes();
  const Index total = runs.count() * length;
  if (total == 0) return;
  // Pieces end where the destination's huge pages do: two threads that fault on one page would both clear it.
  const Index piece = total >= kLargeCopy ? platform::kHugePageBytes : kSmallPiece;
  const Index lead = floor_mod(-bytes_to_boundary(to + runs[0].to, piece), piece);
  const bool streaming = total >= kLargeCopy && length >= 4 * kKiB && !std::getenv("X_PLAIN");
  executor.parallel_for(ceil_div(lead + total, piece), [&](Index index) {
    const Index end = std::min((index + 1) * piece - lead, total);
    for (Index done = std::max<Index>(index * piece - lead, 0); done < end;) {
      const Runs::Offsets run = runs[done / length];
      const Index skipped = done % length;
      const Index bytes = std::min(length - skipped, end - done);
      if (streaming) {
        copy_streaming(from + run.from + skipped, to + run.to + skipped, bytes);
      } else {
        std::memcpy(to + run.to + skipped, from + run.from + skipped, bytes);
      }
      done += bytes;
    }
  });
}

}  // namespace refocal
