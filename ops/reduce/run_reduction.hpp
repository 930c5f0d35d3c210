#pragma once

#include "engine/core/error.hpp"
#include "ops/for_each_row.hpp"
#include "ops/reduce/reduction.hpp"

namespace refocal {
namespace cpu {

/// Neighbouring groups advance together, a few members at a time, so that they share what is fetched.
template <class Reduction>
void run_round(Executor& executor, const ReductionRound<Reduction>& round) {
  constexpr Index kTogether = 64;
  constexpr Index kTaskSize = 16 * kKiB;
  const Index length = ceil_div(round.layout.members, round.slices);
  const Index members_at_once = round.layout.interleaved ? 8 : length;
  const Index task_size = std::max(kTaskSize / length, round.layout.interleaved ? kTogether : 1);
  for_each_segment(executor, round.slices, round.layout.groups, task_size, [&](Index slice, Index first, Index end) {
    const Index last_member = round.slice_begin(slice + 1);
    for (; first < end; first += kTogether) {
      const Index count = std::min(kTogether, end - first);
      std::array<typename Reduction::Total, kTogether> sums{};
      sums.fill(round.reduction.start());
      for (Index member = round.slice_begin(slice); member < last_member; member += members_at_once) {
        for (Index i = 0; i < count; ++i) {
          sums[i] = round.reduction.join(
              sums[i], round.total_between(first + i, member, std::min(member + members_at_once, last_member), 1));
        }
      }
      for (Index i = 0; i < count; ++i) round.store(first + i, slice, sums[i]);
    }
  });
}

}  // namespace cpu

/// Enqueues a reduction on either back end. The same layout always joins in the same order.
template <class Reduction>
void run_reduction(Stream& stream, const ReductionLayout& layout, const Reduction& reduction,
                   std::span<std::byte> scratch) {
  using Total = typename Reduction::Total;
  const auto enqueue = [&](const ReductionRound<Reduction>& round) {
    if constexpr (kBuiltWithCuda) {
      if (stream.backend() == Backend::cuda) return cuda::run_round(stream, round);
    }
    dynamic_cast<cpu::Stream&>(stream).post([round](Executor& executor) { cpu::run_round(executor, round); });
  };
  const Index slices = layout.slices();
  REFOCAL_CHECK(slices == 1 || layout.groups * slices * Index{sizeof(Total)} <= std::ssize(scratch));
  auto* const partials = reinterpret_cast<Total*>(scratch.data());
  enqueue({reduction, layout, slices, nullptr, partials});
  if (slices > 1) enqueue({reduction, {layout.groups, slices}, 1, partials, nullptr});
}

}  // namespace refocal
