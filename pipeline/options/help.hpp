#pragma once

// Help is written once, in Markdown and as for a pipeline file: names, values and shapes such as `(..., y, x)` stand
// between backticks, and links lead to pages of the manual. Each front shows it in its own spelling and order of axes.

#include <string>
#include <string_view>
#include <vector>

namespace refocal {

/// Each link becomes its text.
std::string without_links(std::string_view help);

/// For a terminal: without links and backticks.
std::string plain_help(std::string_view help);

/// Lines of at most `width` characters, unless a word is longer. No line ends within backticks, which are dropped.
std::vector<std::string> wrap_help(std::string_view help, std::size_t width);

}  // namespace refocal
