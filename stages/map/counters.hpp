#pragma once

#include <string_view>

namespace refocal {

/// Counts results that are NaN because they would be complex in an array that is real. Journals store this name.
inline constexpr std::string_view kNotReal = "not_real";

}  // namespace refocal
