#pragma once

// The coordinates that a transform gives an axis: frequencies for times or places, and back.

#include "pipeline/sample_spacing.hpp"

namespace refocal {

/// As spacing_of, but the axis may also be in the order of a transform's bins, with the negative ones last.
std::optional<SampleSpacing> spacing_of_bins(Axis axis);

/// The spacing after a transform of `size` samples, forward or inverse. Its unit is the SI one, where there is any.
SampleSpacing reciprocal_of(const SampleSpacing& spacing, Index size);

}  // namespace refocal
