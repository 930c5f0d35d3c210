#pragma once

// The reductions whose terms come from the elements of one array. Their layout is known, so they are read in bulk.

#include <array>

#include "ops/reduce/reduction.hpp"
#include "ops/strided_index.hpp"

namespace refocal {

/// The terms of one group.
template <class T, class Term>
struct GroupTerms {
  const T* first;
  const StridedIndex* members;
  Term term;

  REFOCAL_HD auto operator()(Index member) const { return term(first[members->offset(member)]); }
};

/// A dense chunk, as groups along the axes that are kept and members along the others.
template <class T>
struct Grouped {
  StridedIndex groups;
  StridedIndex members;
  const T* data;

  /// Applies `term`, which must be the same for all groups, to each member of one.
  template <class Term>
  [[nodiscard]] REFOCAL_HD GroupTerms<T, Term> terms(Index group, Term term) const {
    return {data + groups.offset(group), &members, term};
  }
};

/// Joins every `step`th term of a group. A GPU's thread has several loads in flight, and the CPU keeps a total in each
/// lane of its vectors.
template <class Reduction, class T, class Term>
REFOCAL_HD auto join_terms(const Reduction& reduction, const GroupTerms<T, Term>& terms, Index member, Index end,
                           Index step) {
  auto total = reduction.start();
  const bool is_one_row = terms.members->columns() == terms.members->count();
  const Index stride = terms.members->column_stride();
#ifdef __CUDA_ARCH__
  constexpr int kLoads = 32 / sizeof(T);
  for (; is_one_row && member + (kLoads - 1) * step < end; member += kLoads * step) {
    const T* const next = terms.first + member * stride;
    std::array<T, kLoads> values{};
    for (int i = 0; i < kLoads; ++i) values[i] = next[i * (step * stride)];
    for (const T value : values) total = reduction.join(total, terms.term(value));
  }
#else
  constexpr Index kLanes = 32;
  if (is_one_row && stride * step == 1 && end - member >= 2 * kLanes) {
    std::array<decltype(total), kLanes> lanes{};
    lanes.fill(total);
    for (; member + kLanes <= end; member += kLanes) {
      for (Index i = 0; i < kLanes; ++i) lanes[i] = reduction.join(lanes[i], terms.term(terms.first[member + i]));
    }
    for (const auto lane : lanes) total = reduction.join(total, lane);
  }
#endif
  for (; member < end; member += step) total = reduction.join(total, terms(member));
  return total;
}

}  // namespace refocal
