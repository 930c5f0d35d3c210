#pragma once

#include <algorithm>

#include "engine/core/region.hpp"

namespace refocal {

/// `size` indices of an axis, in runs of `width` that start `stride` apart. The last run may be shorter.
struct Stripes {
  Index first = 0;
  Index size = 0;
  Index width = 1;
  Index stride = 1;

  static Stripes dense(Interval interval) {
    const Index width = std::max<Index>(interval.size, 1);
    return {interval.begin, interval.size, width, width};
  }

  [[nodiscard]] Index operator[](Index number) const { return first + number / width * stride + number % width; }

  /// How many of them lie before this index.
  [[nodiscard]] Index count_before(Index index) const {
    const Index distance = std::max<Index>(index - first, 0);
    return std::min(size, distance / stride * width + std::min(distance % stride, width));
  }

  /// The numbers of those that lie in the interval.
  [[nodiscard]] Interval inside(Interval interval) const {
    const Index begin = count_before(interval.begin);
    return {begin, count_before(interval.end()) - begin};
  }

  [[nodiscard]] Interval bounds() const { return {first, size == 0 ? 0 : (*this)[size - 1] + 1 - first}; }
};

/// The elements whose index on each axis is among that axis's stripes.
using Hyperslab = std::vector<Stripes>;

}  // namespace refocal
