#pragma once

// A reduction gives one result for each group of members. Its type has:
//   Total                          what it adds up
//   start(), join(total, total)    an identity, and a commutative and associative operation
//   terms(group)                   a function from a member's number to its Total
//   finish(group, total)           stores the result

#include <algorithm>

#include "engine/core/index.hpp"

namespace refocal {

class Stream;

/// Groups that are too few to fill a device are reduced in slices, and a second round joins the slices' totals.
struct ReductionLayout {
  static constexpr Index kMaxPartials = Index{1} << 16;
  static constexpr Index kShortestSlice = 64;

  Index groups = 0;
  Index members = 0;
  /// Whether neighbours in memory belong to different groups.
  bool interleaved = false;

  [[nodiscard]] Index slices() const {
    constexpr Index kShortestRun = 4096;
    return std::max<Index>(std::min(members / (interleaved ? kShortestSlice : kShortestRun), kMaxPartials / groups), 1);
  }

  /// The scratch that is enough for any layout of this many elements.
  template <class Total>
  static Index scratch_bytes(Index elements) {
    return std::min(elements / kShortestSlice, kMaxPartials) * Index{sizeof(Total)};
  }
};

/// Joins every `step`th term from `member` to `end`.
template <class Reduction, class Terms>
REFOCAL_HD auto join_terms(const Reduction& reduction, const Terms& terms, Index member, Index end, Index step) {
  auto total = reduction.start();
  for (; member < end; member += step) total = reduction.join(total, terms(member));
  return total;
}

/// One round, as kernels see it.
template <class Reduction>
struct ReductionRound {
  using Total = typename Reduction::Total;

  Reduction reduction;
  ReductionLayout layout;
  Index slices = 1;
  /// The totals of the round before, or null in the first round.
  const Total* earlier = nullptr;
  /// Where the totals go for the next round, if there are several slices.
  Total* partials = nullptr;

  [[nodiscard]] REFOCAL_HD Index slice_begin(Index slice) const {
    if (slices == 1) return slice * layout.members;  // This spares a GPU's threads a division.
    return std::min(slice * ceil_div(layout.members, slices), layout.members);
  }

  /// Reduces every `step`th member of a slice, from its `first` on.
  [[nodiscard]] REFOCAL_HD Total total(Index group, Index slice, Index first, Index step) const {
    const Index member = slice_begin(slice) + first;
    const Index end = slice_begin(slice + 1);
    if (earlier == nullptr) return join_terms(reduction, reduction.terms(group), member, end, step);
    const Total* const totals = earlier + group * layout.members;
    return join_terms(reduction, [totals](Index i) { return totals[i]; }, member, end, step);
  }

  REFOCAL_HD void store(Index group, Index slice, Total sum) const {
    if (slices == 1) return reduction.finish(group, sum);
    partials[group * slices + slice] = sum;
  }
};

}  // namespace refocal
