#pragma once

// The steps of resampling work along the last axis. Their samples have a working type, or are real 16-bit integers.

#include "engine/graph/step.hpp"
#include "stages/resample/filters.hpp"

namespace refocal {

/// Takes `count` positions in float64, and gives each its weights: (count, kInterpolationTaps).
std::shared_ptr<const Step> make_interpolation_weights(Index count, Scalar precision);

/// Takes the samples, the positions' weights and the positions. It is given the positions here too, to say which
/// samples a chunk needs.
std::shared_ptr<const Step> make_interpolation(const ArraySpec& input, const std::vector<double>& positions,
                                               Boundary boundary);

/// Takes the samples and the filter's weights.
std::shared_ptr<const Step> make_polyphase(const ArraySpec& input, const PolyphaseFilter& filter, Boundary boundary);

}  // namespace refocal
