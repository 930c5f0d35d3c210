#pragma once

#include "engine/core/error.hpp"
#include "ops/for_each_row.hpp"
#include "ops/reduce/reduction.hpp"
#include "ops/reduce/reduction_cuda.hpp"

namespace refocal {
namespace cpu {

inline constexpr Index kGroupsTogether = 1024;

/// Groups that are neighbours in memory advance together, a member at a time, in the lanes of vectors. A reduction
/// whose terms depend on more than the value has term(group, member, value) for this.
template <class Reduction>
void reduce_interleaved(const ReductionRound<Reduction>& round, Index slice, Index first, Index end) {
  const Reduction& reduction = round.reduction;
  const Index neighbours = reduction.from.groups.columns();
  std::array<typename Reduction::Total, kGroupsTogether> totals{};
  while (first < end) {
    const Index count = std::min({kGroupsTogether, end - first, neighbours - first % neighbours});
    const auto terms = reduction.terms(first);
    std::fill_n(totals.begin(), count, reduction.start());
    for (Index member = round.slice_begin(slice), last = round.slice_begin(slice + 1); member < last; ++member) {
      const auto* const values = terms.first + terms.members->offset(member);
      for (Index i = 0; i < count; ++i) {
        if constexpr (requires { reduction.term(first, member, *values); }) {
          totals[i] = reduction.join(totals[i], reduction.term(first + i, member, values[i]));
        } else {
          totals[i] = reduction.join(totals[i], terms.term(values[i]));
        }
      }
    }
    for (Index i = 0; i < count; ++i) round.store(first++, slice, totals[i]);
  }
}

template <class Reduction>
void run_round(Executor& executor, const ReductionRound<Reduction>& round) {
  constexpr Index kTaskSize = 16 * kKiB;
  const Index length = ceil_div(round.layout.members, round.slices);
  const Index task_size = std::max(kTaskSize / length, round.layout.interleaved ? kGroupsTogether : 1);
  for_each_segment(executor, round.slices, round.layout.groups, task_size, [&](Index slice, Index first, Index end) {
    if constexpr (requires { round.reduction.from.groups; }) {
      if (round.layout.interleaved) return reduce_interleaved(round, slice, first, end);
    }
    for (Index group = first; group < end; ++group) round.store(group, slice, round.total(group, slice, 0, 1));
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
