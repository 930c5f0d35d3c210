#pragma once

#include <string_view>

#include "preview/picture.hpp"

namespace refocal {

/// In dots of the font: the height of digits and capitals, and that of a line with its descenders.
inline constexpr Index kDigitDots = 7;
inline constexpr Index kLineDots = 9;

/// One line of black on white, with `dot` pixels to a dot. The font has only ASCII, so a micro sign becomes "u" and any
/// other character "?".
Picture letter(std::string_view words, Index dot);

}  // namespace refocal
