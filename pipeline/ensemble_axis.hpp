#pragma once

// The axis of repeated frames, for stages that work on how each pixel changes along it.

#include "pipeline/stage.hpp"

namespace refocal {

/// The option `axis`, which is the first by default.
Option ensemble_option();

/// The axis that this option names. Throws InputError if it names several.
std::size_t read_ensemble_axis(const Variable& input, const Options& options, const GraphBuilder& builder);

}  // namespace refocal
