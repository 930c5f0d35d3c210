#pragma once

// The upper middle sample of a group is the largest key with at most n/2 keys below it. That is found a digit at a
// time, by counting. Counts add up over slices and chunks, so a group need never be in one place.

#include <limits>

#include "engine/backends/columns.hpp"
#include "ops/order_key.hpp"
#include "ops/reduce/grouped.hpp"

namespace refocal::statistics {

inline constexpr int kDigitBits = 4;
/// Each digit but 0 is tried.
inline constexpr int kTrials = (1 << kDigitBits) - 1;

/// One round's digit, and the higher ones that each group has so far. Before the first round those are null.
struct Digit {
  int shift = 0;
  Index rank = 0;
  const std::uint64_t* prefixes = nullptr;

  [[nodiscard]] REFOCAL_HD std::uint64_t prefix(Index group) const { return prefixes != nullptr ? prefixes[group] : 0; }

  /// The group's prefix with this digit too, from the number of keys below each trial.
  template <class Count>
  [[nodiscard]] REFOCAL_HD std::uint64_t appended(Index group, const Count* below) const {
    std::uint64_t digit = 0;
    for (int i = 0; i < kTrials; ++i) digit += static_cast<Index>(below[i]) <= rank ? 1 : 0;
    return prefix(group) + (digit << shift);
  }
};

/// Counts each group's keys below prefix + (trial << shift). It stores the `counts`, or if the chunk has whole groups,
/// the longer `prefixes` that follow from them.
template <class Real>
struct DigitReduction {
  using Key = OrderKey<Real>;
  using Total = std::array<Index, kTrials>;

  Grouped<Real> samples;
  Digit digit;
  double* counts = nullptr;
  std::uint64_t* prefixes = nullptr;

  [[nodiscard]] REFOCAL_HD Total start() const { return {}; }

  [[nodiscard]] REFOCAL_HD Total join(Total a, const Total& b) const {
    for (int i = 0; i < kTrials; ++i) a[i] += b[i];
    return a;
  }

  [[nodiscard]] REFOCAL_HD auto terms(Index group) const {
    return samples.terms(group, [prefix = static_cast<Key>(digit.prefix(group)), shift = digit.shift](Real value) {
      const Key key = to_order_key(value);
      Total below{};
      for (Key i = 0; i < kTrials; ++i) below[i] = key < prefix + ((i + 1) << shift) ? 1 : 0;
      return below;
    });
  }

  REFOCAL_HD void finish(Index group, Total below) const {
    if (counts == nullptr) {
      prefixes[group] = digit.appended(group, below.data());
    } else {
      for (int i = 0; i < kTrials; ++i) counts[group * kTrials + i] = static_cast<double>(below[i]);
    }
  }
};

struct AppendDigitKernel {
  Digit digit;
  const double* counts = nullptr;
  std::uint64_t* prefixes = nullptr;

  REFOCAL_HD void operator()(Index /*row*/, Columns groups) const {
    for (const Index group : groups) prefixes[group] = digit.appended(group, counts + group * kTrials);
  }
};

/// Counts each group's samples below its upper middle one, and finds the largest of them, which a NaN in the group
/// makes NaN.
template <class Real>
struct BelowMiddleReduction {
  struct Total {
    Index count;
    Real largest;
  };

  Grouped<Real> samples;
  const std::uint64_t* middle_keys;
  double* counts;
  Real* largest;

  [[nodiscard]] REFOCAL_HD static Total start() { return {0, -std::numeric_limits<Real>::infinity()}; }

  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const {
    return {a.count + b.count, b.largest > a.largest || std::isnan(b.largest) ? b.largest : a.largest};
  }

  [[nodiscard]] REFOCAL_HD auto terms(Index group) const {
    const Real middle = from_order_key<Real>(static_cast<OrderKey<Real>>(middle_keys[group]));
    return samples.terms(group, [middle](Real value) { return value >= middle ? start() : Total{1, value}; });
  }

  REFOCAL_HD void finish(Index group, Total total) const {
    counts[group] = static_cast<double>(total.count);
    largest[group] = total.largest;
  }
};

template <class Real>
REFOCAL_HD Real mean_of_middles(Real lower, Real upper) {
  return lower == upper ? upper : static_cast<Real>((double{lower} + upper) / 2);
}

/// An even group's lower middle sample is the largest below the upper one, unless it is equal to that.
template <class Real>
struct MedianKernel {
  const std::uint64_t* middle_keys;
  const double* counts;
  const Real* largest;
  Index members;
  Real* to;

  REFOCAL_HD void operator()(Index /*row*/, Columns groups) const {
    for (const Index group : groups) {
      const Real upper = from_order_key<Real>(static_cast<OrderKey<Real>>(middle_keys[group]));
      const bool differs = 2 * static_cast<Index>(counts[group]) == members || std::isnan(largest[group]);
      to[group] = mean_of_middles(differs ? largest[group] : upper, upper);
    }
  }
};

}  // namespace refocal::statistics
