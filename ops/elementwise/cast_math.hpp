#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "engine/core/complex.hpp"
#include "engine/core/stored_types.hpp"

namespace refocal {

/// From here on a value rounds to Inf in float16.
inline constexpr float kHalfOverflow = 65520;

/// Rounds once, to the nearest and ties to even, from either precision.
template <class Real>
REFOCAL_HD Half to_half(Real value) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  constexpr int kDropped = std::numeric_limits<Real>::digits - 11;
  constexpr Bits kRebias = Bits{std::numeric_limits<Real>::max_exponent - 16} << 10U;
  const Real magnitude = std::abs(value);
  Bits bits = 0;
  std::memcpy(&bits, &magnitude, sizeof bits);
  bits = ((bits + (Bits{1} << (kDropped - 1)) - 1 + ((bits >> kDropped) & 1U)) >> kDropped) - kRebias;
  if (magnitude < Real{0x1p-14}) bits = static_cast<Bits>(std::rint(magnitude * Real{0x1p24}));
  if (magnitude >= kHalfOverflow) bits = 0x7C00U;
  if (std::isnan(value)) bits = 0x7E00U;
  return {static_cast<std::uint16_t>(bits | (std::signbit(value) ? 0x8000U : 0U))};
}

/// Converts to an integer as MATLAB does. Halves round away from zero, what is out of range becomes the nearest end,
/// and NaN becomes 0.
template <class To, class From>
REFOCAL_HD To saturate(From value) {
  constexpr To kMin = std::numeric_limits<To>::min();
  constexpr To kMax = std::numeric_limits<To>::max();
  if constexpr (std::is_integral_v<From>) {
    return std::cmp_less(value, kMin) ? kMin : (std::cmp_greater(value, kMax) ? kMax : static_cast<To>(value));
  } else if constexpr (sizeof(To) < sizeof(From)) {
    // From holds both ends exactly, so no branch is needed.
    const From inside = std::min(std::max(std::round(value), From{kMin}), From{kMax});
    return static_cast<To>(std::isnan(value) ? From{0} : inside);
  } else {
    const From whole = std::round(value);
    if (whole >= static_cast<From>(kMax)) return kMax;
    if (whole <= static_cast<From>(kMin)) return kMin;
    return std::isnan(whole) ? To{0} : static_cast<To>(whole);
  }
}

/// Whether `saturate` gives an end of the range in place of the value.
template <class To, class From>
REFOCAL_HD bool saturates(From value) {
  constexpr To kMin = std::numeric_limits<To>::min();
  constexpr To kMax = std::numeric_limits<To>::max();
  if constexpr (std::is_integral_v<From>) {
    return std::cmp_less(value, kMin) || std::cmp_greater(value, kMax);
  } else {
    // kMax + 1 is a power of two, which From holds exactly, as it may not hold kMax.
    constexpr From kBeyond = 2 * static_cast<From>((kMax >> 1) + 1);
    const From whole = std::round(value);
    return whole >= kBeyond || whole < static_cast<From>(kMin);
  }
}

/// Converts to an integer type or to float16. `beyond` counts a value that saturates, or that is finite and becomes
/// Inf, and `zeroed` counts a NaN that becomes 0.
template <class To, class From>
REFOCAL_HD To cast_counting(From value, std::uint32_t& beyond, [[maybe_unused]] std::uint32_t& zeroed) {
  const auto real = static_cast<std::conditional_t<std::is_integral_v<From>, float, From>>(value);
  if constexpr (std::is_integral_v<To>) {
    beyond += saturates<To>(value) ? 1 : 0;
    zeroed += std::isnan(real) ? 1 : 0;
    return saturate<To>(value);
  } else {
    beyond += std::abs(real) >= kHalfOverflow && std::isfinite(real) ? 1 : 0;
    return to_half(real);
  }
}

}  // namespace refocal
