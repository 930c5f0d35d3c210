#pragma once

// A document is what a pipeline file holds. These functions take one that Pipeline has accepted.

#include <functional>

#include "pipeline/options/value.hpp"

namespace refocal {

/// The [[stage]] tables, to change them. Those of a body come before the stage that has it.
std::vector<Value*> stage_tables(Value& document);

/// With each stage's defaults written out.
Value with_defaults(Value document);

/// Calls `visit` with each path, and with each address of an array or a number in a file.
void for_each_address(Value& document, const std::function<void(Value&)>& visit);

}  // namespace refocal
