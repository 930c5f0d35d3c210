#pragma once

#include <string_view>

namespace refocal {

/// Counts frames whose best focus lay at an end of the range searched. Journals store this name.
inline constexpr std::string_view kFocusAtLimit = "focus_at_limit";

}  // namespace refocal
