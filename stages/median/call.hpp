#pragma once

#include "ops/layout/windowed_layout.hpp"
#include "ops/order_key.hpp"

namespace refocal::median {

/// With this threshold every sample gives way to its median.
inline constexpr double kNoThreshold = -1;

/// What the filter puts in a sample's place. A median that is NaN replaces no number, so NaN never spreads.
template <class Real>
REFOCAL_HD Real filtered(Real sample, OrderKey<Real> median_key, Real threshold) {
  const Real median = from_order_key<Real>(median_key);
  return std::isnan(sample) || std::abs(sample - median) > threshold ? median : sample;
}

/// One chunk's work for a small window.
template <class Real>
struct SmallCall {
  WindowedLayout layout;
  const Real* from;
  Real* to;
  Real threshold;

  /// The key of the sample at an offset that `layout` has located.
  [[nodiscard]] REFOCAL_HD OrderKey<Real> key_at(Index offset) const {
    return to_order_key(offset == kNowhere ? Real{0} : from[offset]);
  }
};

}  // namespace refocal::median
