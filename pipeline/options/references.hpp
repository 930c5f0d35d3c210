#pragma once

// Text in an option may stand for what lies elsewhere: a file, an array or a number in one, or a stage's reading.

#include <cstdint>
#include <functional>

#include "pipeline/options/options.hpp"

namespace refocal {

enum class Referent : std::uint8_t { path, array, numbers };

using ReferenceVisitor = std::function<void(Value& reference, Referent referent)>;

/// Calls `visit` with each such text in the value of an option, but not within a body of stages.
void for_each_reference(const Option& option, Value& value, const ReferenceVisitor& visit);

/// Whether text stands anywhere in the place of a number.
bool refers_to_numbers(const Option& option, const Value& value);

/// Whether a file has just this name.
bool names_file(const Value& reference);

/// "reference.carrier" as its two names. Both are empty for any other value, and for a file such as "psf.npy".
std::pair<std::string, std::string> split_reading(const Value& reference);

}  // namespace refocal
