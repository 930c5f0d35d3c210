#pragma once

// The order in which an uncertain output's taps are summed, and what they cost its block.

#include "ops/layout/windowed_layout.hpp"

namespace refocal {

/// A range of taps along one axis.
struct TapSpan {
  int begin = 0;
  int end = 1;

  REFOCAL_HD static TapSpan all(const WindowedAxis& axis) { return {0, static_cast<int>(axis.taps)}; }

  [[nodiscard]] REFOCAL_HD int size() const { return end - begin; }
  [[nodiscard]] REFOCAL_HD bool holds(int tap) const { return tap >= begin && tap < end; }
};

/// Visits a span in steps. It starts as near to a given tap as it can, heads for the farther end, and wraps round.
class TapWalk {
 public:
  REFOCAL_HD TapWalk(const TapSpan& span, int from, int step = 1)
      : begin_(span.begin),
        step_(step),
        count_((span.size() + step - 1) / step),
        start_(std::max(std::min(from, span.end - 1) - span.begin, 0) / step) {}

  [[nodiscard]] REFOCAL_HD int size() const { return count_; }

  /// The first tap of step i.
  REFOCAL_HD int operator[](int i) const {
    const int place = 2 * start_ < count_ ? start_ + i : start_ + count_ - i;
    return begin_ + (place < count_ ? place : place - count_) * step_;
  }

 private:
  int begin_;
  int step_;
  int count_;
  int start_;
};

/// Taps are paid for, and their sum is set aside in double, once they have cost so much.
inline constexpr int kMaxUnpaid = 256;

/// What the cost of an output is divided by, given its taps that fall on the data. Near the ends of a `full` result
/// only a kernel's tail does, so outputs there are light in any data. They are a thin rim, and must not fail a block.
REFOCAL_HD inline int rim_discount(const WindowedLayout& layout, const TapSpan& z, const TapSpan& y, const TapSpan& x) {
  constexpr int kDiscount = 8;
  return Index{3} * z.size() * y.size() * x.size() <= layout.z.taps * layout.y.taps * layout.x.taps ? kDiscount : 1;
}

}  // namespace refocal
