#pragma once

// What the names of a sequence's files say.

#include <string>
#include <string_view>
#include <vector>

#include "engine/core/index.hpp"

namespace refocal {

/// The name with # for each number.
std::string name_form(std::string_view name);

/// How far the first number that differs rises between two names of one form. It is 0 if none does.
Index rise_between(std::string_view first, std::string_view second);

/// Whether it has *, ? or a set in brackets.
bool is_pattern(std::string_view name);

/// In a pattern, * stands for any characters, ? for one, and [0-4x] or [!0-4x] for one that is or is not in the set.
/// A set also stands for its own text, as files' names may have brackets.
bool matches_pattern(std::string_view pattern, std::string_view name);

/// Runs of digits count as numbers, so f2 comes before f10. Case and leading zeros only break ties.
bool is_naturally_before(std::string_view first, std::string_view second);

/// Those that are unlike most, but for their numbers. There are none unless some are alike.
std::vector<std::string> find_odd_names(const std::vector<std::string>& names);

/// Warnings of a gap in the numbers, and of a name that is unlike most. The names are in natural order.
std::vector<std::string> find_irregular_names(const std::vector<std::string>& names);

}  // namespace refocal
