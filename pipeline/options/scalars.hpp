#pragma once

// Each function reads a Value as one kind of thing, or throws an InputError that says what was wanted.

#include <string_view>
#include <vector>

#include "engine/core/index.hpp"
#include "pipeline/options/value.hpp"

namespace refocal {

bool as_flag(const Value& value);
double as_finite(const Value& value);
double as_positive(const Value& value);
Index as_integer(const Value& value, Index least, Index most);

/// A count of bytes, or text such as "16MiB" or "1.5 GB".
Index as_bytes(const Value& value);

const std::string& as_text(const Value& value);
std::filesystem::path as_path(const Value& value);

/// The entries of a table whose keys are all identifiers.
const std::vector<Value>& as_named(const Value& value);

/// The index of the word that the value holds.
std::size_t as_choice(const Value& value, const std::vector<std::string>& words);

/// A list's items; anything else is its own only item.
std::vector<Value> as_items(const Value& value);

/// A list of two finite numbers, in either order.
std::pair<double, double> as_interval(const Value& value);

/// One item for each of `count` axes, from a list of that many or from a single value.
std::vector<Value> as_per_axis(const Value& value, std::size_t count);

/// Distinct axes of an array of this rank. Negative numbers count from the last. May throw TooFewAxes.
std::vector<std::size_t> as_axes(const Value& value, std::size_t rank);

/// Throws TooFewAxes unless `input` has this many. `what` is the subject of the message.
void require_axes(const Value& value, std::string_view what, std::size_t count, const ArraySpec& input);

/// "a", "b" or "c".
std::string list_choices(const std::vector<std::string>& words);

}  // namespace refocal
