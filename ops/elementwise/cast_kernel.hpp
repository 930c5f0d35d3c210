#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>

#include "engine/backends/columns.hpp"
#include "engine/core/dtype.hpp"
#include "ops/count.hpp"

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

/// Converts to an integer type or to float16. It runs as one row, with a column for each scalar.
template <class From>
struct CastKernel {
  Scalar wanted;
  const From* from;
  std::byte* to;
  /// Counts the values that saturate, or that are finite and become Inf.
  Count* out_of_range;
  /// Counts the NaNs that become 0.
  Count* zeroed;

  REFOCAL_HD void operator()(Index /*row*/, Columns columns) const {
    visit_scalar(wanted, [&](auto sample) {
      using To = decltype(sample);
      using Real = std::conditional_t<std::is_integral_v<From>, float, From>;
      if constexpr (std::is_integral_v<To> || std::is_same_v<To, Half>) {
        To* const results = reinterpret_cast<To*>(to);
        // A thread's share of a row is short, and narrow counts vectorise better.
        std::uint32_t beyond = 0;
        std::uint32_t nans = 0;
        for (const Index i : columns) {
          const From value = from[i];
          const auto real = static_cast<Real>(value);
          if constexpr (std::is_integral_v<To>) {
            results[i] = saturate<To>(value);
            beyond += saturates<To>(value) ? 1 : 0;
            nans += std::isnan(real) ? 1 : 0;
          } else {
            results[i] = to_half(real);
            beyond += std::abs(real) >= kHalfOverflow && std::isfinite(real) ? 1 : 0;
          }
        }
        if (beyond > 0) add_atomically(*out_of_range, beyond);
        if (nans > 0) add_atomically(*zeroed, nans);
      }
    });
  }
};

}  // namespace refocal
