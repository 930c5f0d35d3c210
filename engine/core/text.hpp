#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/index.hpp"

namespace refocal {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// Formats as fmt::format does, but compiles the header-only library once instead of in every file.
template <class... Arguments>
std::string text(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// Gives text such as "1 chunk" or "2 chunks".
std::string counted(Index count, std::string_view one, std::string_view several = {});

/// Gives text such as "1.5GiB". It rounds up, so that a size which a message asks for is enough when it is typed back.
std::string format_bytes(Index bytes);

/// Escapes control codes, so that a name from a file stays one line of text on a terminal.
std::string printable(std::string_view raw);

/// Removes white space from both ends.
std::string_view trimmed(std::string_view words);

/// Splits at each separator, and trims the parts.
std::vector<std::string_view> split(std::string_view words, char separator);

/// Returns nothing unless the whole text is one integer.
std::optional<Index> parse_integer(std::string_view digits);

std::string lower_case(std::string_view word);

/// The length of the name that `words` begins with: a letter, and then letters, digits or underscores.
std::size_t identifier_length(std::string_view words);

inline bool is_identifier(std::string_view word) { return !word.empty() && identifier_length(word) == word.size(); }

std::size_t edit_distance(std::string_view from, std::string_view to);

/// Returns the candidate of which the word is likely a misspelling, if there is one.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace refocal
