#pragma once

// What shared steps count in a run's Diagnostics. Journals store these names, so they must not change.

#include <string_view>

namespace refocal {

/// Above 0 if a NaN or Inf went through a transform, which spreads it over all that is transformed with it.
inline constexpr std::string_view kSpreadNonFinite = "spread_non_finite";
/// Values beyond the range of an integer type, which became its nearest end.
inline constexpr std::string_view kSaturated = "saturated";
/// NaNs that became 0 in an integer type.
inline constexpr std::string_view kNanToZero = "nan_to_zero";
/// Finite values beyond the range of a floating type, which became Inf.
inline constexpr std::string_view kOverflowed = "overflowed";

}  // namespace refocal
