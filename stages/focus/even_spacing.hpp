#pragma once

#include "pipeline/options/value.hpp"

namespace refocal {

/// Returns the step between an option's coordinates, which is 0 for a single one. If they are not evenly spaced, it
/// throws an InputError that calls them `name` and ends with `advice`.
double even_step(const Value& option, std::string_view name, const std::vector<double>& coordinates,
                 std::string_view advice = "");

}  // namespace refocal
