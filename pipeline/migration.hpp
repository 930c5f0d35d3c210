#pragma once

// Results and unfinished runs of format 1 hold a pipeline without its defaults, and some of those have changed since.

#include "pipeline/options/value.hpp"

namespace refocal {

/// A pipeline that format 1 recorded, with the defaults written out that give it its meaning. Throws InputError.
Value migrate_format_1(Value document);

/// What a pipeline must add to mean today what it meant under format 1, each as --set takes it.
std::vector<std::string> changed_defaults(const Value& document);

/// The document, and the others that meant the same under format 1 by leaving out such defaults.
std::vector<Value> spellings_in_format_1(const Value& document);

}  // namespace refocal
