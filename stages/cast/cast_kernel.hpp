#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>

#include "engine/core/dtype.hpp"
#include "engine/runtime/columns.hpp"

namespace refocal {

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
  if (magnitude >= 65520) bits = 0x7C00U;
  if (std::isnan(value)) bits = 0x7E00U;
  return {static_cast<std::uint16_t>(bits | (std::signbit(value) ? 0x8000U : 0U))};
}

/// As MATLAB: halves round away from zero, what is out of range becomes the nearest end, and NaN becomes 0.
template <class To, class From>
REFOCAL_HD To saturate(From value) {
  constexpr To kLeast = std::numeric_limits<To>::min();
  constexpr To kMost = std::numeric_limits<To>::max();
  if constexpr (std::is_integral_v<From>) {
    return std::cmp_less(value, kLeast) ? kLeast : (std::cmp_greater(value, kMost) ? kMost : static_cast<To>(value));
  } else {
    const From whole = std::round(value);
    if (whole >= static_cast<From>(kMost)) return kMost;
    if (whole <= static_cast<From>(kLeast)) return kLeast;
    return std::isnan(whole) ? To{0} : static_cast<To>(whole);
  }
}

/// One row, with a column for each stored scalar.
template <class From>
struct CastKernel {
  Scalar wanted;
  const From* from;
  std::byte* to;

  REFOCAL_HD void operator()(Index /*row*/, Columns columns) const {
    visit_scalar(wanted, [&](auto sample) {
      using To = decltype(sample);
      To* const results = reinterpret_cast<To*>(to);
      if constexpr (std::is_integral_v<To>) {
        for (const Index i : columns) results[i] = saturate<To>(from[i]);
      } else if constexpr (std::is_same_v<To, Half>) {
        using Real = std::conditional_t<std::is_integral_v<From>, float, From>;
        for (const Index i : columns) results[i] = to_half(static_cast<Real>(from[i]));
      }
    });
  }
};

}  // namespace refocal
