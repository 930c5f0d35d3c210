#include "engine/platform/uncached_copy.hpp"

#include <cstring>

#if defined(__x86_64__) || defined(_M_X64)

#include <emmintrin.h>

namespace refocal {
namespace {

constexpr Index kSmallPage = 4 * kKiB;
/// The processor fetches ahead within each page, so several at a time keep more reads under way.
constexpr Index kPagesAtOnce = 4;
constexpr Index kFetchAhead = 4 * kCacheLine;

void stream_line(std::byte* to, const std::byte* from) {
  _mm_prefetch(reinterpret_cast<const char*>(from + kFetchAhead), _MM_HINT_T1);
  for (std::size_t i = 0; i < kCacheLine / sizeof(__m128i); ++i)
    _mm_stream_si128(reinterpret_cast<__m128i*>(to) + i, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from) + i));
}

}  // namespace

void uncached_copy(std::byte* to, const std::byte* from, Index bytes) {
  constexpr Index kStep = kPagesAtOnce * kSmallPage;
  const Index head = floor_mod(-reinterpret_cast<Index>(to), kCacheLine);
  Index done = 0;
  if (head + kStep <= bytes) {
    std::memcpy(to, from, head);
    for (done = head; done + kStep <= bytes; done += kStep) {
      for (Index line = done; line < done + kSmallPage; line += kCacheLine) {
        for (Index page = 0; page < kStep; page += kSmallPage) stream_line(to + line + page, from + line + page);
      }
    }
    _mm_sfence();  // Nothing else orders these stores before the news that the copy has ended.
  }
  std::memcpy(to + done, from + done, bytes - done);
}

}  // namespace refocal

#else

void refocal::uncached_copy(std::byte* to, const std::byte* from, Index bytes) { std::memcpy(to, from, bytes); }

#endif
