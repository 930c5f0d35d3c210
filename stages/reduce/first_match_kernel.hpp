#pragma once

#include <cmath>
#include <limits>

#include "ops/reduce/grouped.hpp"

namespace refocal::statistics {

inline constexpr Index kNoMatch = std::numeric_limits<Index>::max();

template <class T>
REFOCAL_HD bool is_match(T value, T extreme) {
  if constexpr (std::is_integral_v<T>) {
    return value == extreme;
  } else {
    // A group with a NaN has that as its extreme, so a NaN always matches.
    return value == extreme || std::isnan(value);
  }
}

/// Gives a member's own number if it is the extreme.
template <class T>
struct MatchTerms {
  const T* first;
  const StridedIndex* members;
  T extreme;

  REFOCAL_HD Index operator()(Index member) const {
    return is_match(first[members->offset(member)], extreme) ? member : kNoMatch;
  }
};

/// The first match is the least, so the search ends there. In one row, it skips whole batches that have none.
template <class Reduction, class T>
REFOCAL_HD Index join_terms(const Reduction& /*reduction*/, const MatchTerms<T>& terms, Index member, Index end,
                            Index step) {
#ifdef __CUDA_ARCH__
  constexpr Index kBatch = 8;
#else
  constexpr Index kBatch = 32;
#endif
  const bool is_one_row = terms.members->columns() == terms.members->count();
  const Index stride = terms.members->column_stride();
  for (; is_one_row && member + kBatch * step <= end; member += kBatch * step) {
    const T* const next = terms.first + member * stride;
    int matches = 0;
    for (Index i = 0; i < kBatch; ++i) matches += is_match(next[i * (step * stride)], terms.extreme) ? 1 : 0;
    if (matches > 0) break;
  }
  for (; member < end; member += step) {
    if (terms(member) != kNoMatch) return member;
  }
  return kNoMatch;
}

/// Finds the first member of each group that is the group's extreme.
template <class T>
struct FirstMatchReduction {
  using Total = Index;

  Grouped<T> from;
  const T* extremes = nullptr;
  /// The chunk's member i is the whole array's member origin + positions.offset(i).
  Index origin = 0;
  StridedIndex positions;
  Index* to = nullptr;

  [[nodiscard]] REFOCAL_HD Total start() const { return kNoMatch; }
  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const { return b < a ? b : a; }

  [[nodiscard]] Total term(Index group, Index member, T value) const {
    return is_match(value, extremes[group]) ? member : kNoMatch;
  }

  [[nodiscard]] REFOCAL_HD MatchTerms<T> terms(Index group) const {
    return {from.data + from.groups.offset(group), &from.members, extremes[group]};
  }

  REFOCAL_HD void finish(Index group, Total member) const {
    to[group] = member == kNoMatch ? member : origin + positions.offset(member);
  }
};

}  // namespace refocal::statistics
