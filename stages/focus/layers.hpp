#pragma once

#include "pipeline/options/arrays.hpp"

namespace refocal {

/// Flat layers from the top down. The last has no thickness.
struct Layers {
  std::vector<double> speeds;
  std::vector<double> thicknesses;
};

/// Reads a number or a vector, which may be empty. Both functions throw InputError.
std::vector<double> read_positives(const Value& value, ArrayLoader& loader);

Option thickness_option();
/// Reads `speed` and `thickness`.
Layers read_layers(const Options& options, ArrayLoader& loader);

}  // namespace refocal
