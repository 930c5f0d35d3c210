#pragma once

// Medians compare unsigned integers that are in the order of the numbers they stand for. That gives NaN a place, after
// Inf as in numpy.sort, and lets a rank be found digit by digit.

#include <cmath>
#include <cstring>
#include <type_traits>

#include "engine/core/index.hpp"

namespace refocal {

template <class Real>
using OrderKey = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

template <class Real>
inline constexpr int kOrderKeyBits = 8 * sizeof(Real);

/// A negative number has all of its bits flipped, and any other only its sign.
template <class Real>
REFOCAL_HD OrderKey<Real> to_order_key(Real value) {
  using Key = OrderKey<Real>;
  constexpr int kSign = kOrderKeyBits<Real> - 1;
  Key bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  return std::isnan(value) ? ~Key{0} : bits ^ ((Key{0} - (bits >> kSign)) | (Key{1} << kSign));
}

template <class Real>
REFOCAL_HD Real from_order_key(OrderKey<Real> key) {
  using Key = OrderKey<Real>;
  constexpr int kSign = kOrderKeyBits<Real> - 1;
  const Key bits = key ^ (((key >> kSign) - 1) | (Key{1} << kSign));
  Real value = 0;
  std::memcpy(&value, &bits, sizeof(value));
  return value;
}

}  // namespace refocal
