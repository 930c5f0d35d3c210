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

#ifdef __CUDA_ARCH__
/// Where `threads` neighbours share a contiguous row, each takes 16 bytes at a time. It joins those to `total` for as
/// long as all threads have enough, and returns this thread's next member. The order does not depend on the alignment.
template <class Reduction, class T, class Term, class Total>
__device__ Index join_packs(const Reduction& reduction, const GroupTerms<T, Term>& terms, Index member, Index end,
                            Index threads, Total& total) {
  constexpr int kLoads = 4;
  constexpr int kPack = 16 / sizeof(T);
  struct alignas(16) Pack {
    std::array<T, kPack> values;
  };
  const Index thread = threadIdx.x % threads;
  for (; member - thread + kLoads * kPack * threads <= end; member += kLoads * kPack * threads) {
    const T* const next = terms.first + member + thread * (kPack - 1);
    std::array<Pack, kLoads> packs{};
    if (reinterpret_cast<Index>(next) % alignof(Pack) == 0) {
      for (int i = 0; i < kLoads; ++i) packs[i] = reinterpret_cast<const Pack*>(next)[i * threads];
    } else {
      for (int i = 0; i < kLoads * kPack; ++i)
        packs[i / kPack].values[i % kPack] = next[i / kPack * kPack * threads + i % kPack];
    }
    for (int i = 0; i < kLoads * kPack; ++i)
      total = reduction.join(total, terms.term(packs[i / kPack].values[i % kPack]));
  }
  return member;
}
#endif

/// Joins every `step`th term of a group. A GPU's thread has several loads in flight, and the CPU keeps a total in each
/// lane of its vectors.
template <class Reduction, class T, class Term>
REFOCAL_HD auto join_terms(const Reduction& reduction, const GroupTerms<T, Term>& terms, Index member, Index end,
                           Index step) {
  auto total = reduction.start();
  const bool is_one_row = terms.members->columns() == terms.members->count();
  const Index stride = terms.members->column_stride();
#ifdef __CUDA_ARCH__
  if (is_one_row && stride == 1 && step > 1) member = join_packs(reduction, terms, member, end, step, total);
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
    for (const auto& lane : lanes) total = reduction.join(total, lane);
  }
#endif
  for (; member < end; member += step) total = reduction.join(total, terms(member));
  return total;
}

}  // namespace refocal
