#include "engine/core/host_copy.hpp"

#include <algorithm>
#include <cstring>

#include "engine/platform/platform.hpp"

namespace refocal {

void for_each_piece(const Runs& runs, const std::byte* to, Executor& executor, const MovePiece& move) {
  constexpr Index kSmallPiece = 256 * kKiB;
  constexpr Index kLargestElement = 16;
  const Index length = runs.run_bytes();
  const Index total = runs.count() * length;
  if (total == 0) return;
  // Pieces end where the destination's huge pages do: two threads that fault on one page would both clear it.
  const Index piece = total >= platform::kHugePageBytes ? platform::kHugePageBytes : kSmallPiece;
  const Index lead = floor_mod(reinterpret_cast<Index>(to) + runs[0].to, piece) / kLargestElement * kLargestElement;
  executor.parallel_for(ceil_div(lead + total, piece), [&](Index index) {
    const Index end = std::min((index + 1) * piece - lead, total);
    for (Index done = std::max<Index>(index * piece - lead, 0); done < end;) {
      const Runs::Offsets run = runs[done / length];
      const Index skipped = done % length;
      const Index bytes = std::min(length - skipped, end - done);
      move({run.from + skipped, run.to + skipped}, bytes);
      done += bytes;
    }
  });
}

void host_copy(const Runs& runs, const std::byte* from, std::byte* to, Executor& executor) {
  for_each_piece(runs, to, executor,
                 [=](Runs::Offsets at, Index bytes) { std::memcpy(to + at.to, from + at.from, bytes); });
}

}  // namespace refocal
