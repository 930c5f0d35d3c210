#pragma once

// Checks that an image lies where the traces have something to say.

#include "stages/focus/backproject/geometry.hpp"
#include "stages/focus/sampling.hpp"

namespace refocal::backproject {

/// Throws InputError if no trace reaches the image, and warns if little of it is reached.
void check_reach(const Value& stage, const Geometry& geometry, const Image& image,
                 const std::optional<Sampling>& sampling, std::vector<std::string>& warnings);

/// Frequency samples reach everywhere, but repeat in range. Warns if the image is several times that deep.
void check_ambiguity(const Value& stage, const Geometry& geometry, const Image& image, double frequency_step,
                     std::vector<std::string>& warnings);

/// No path is longer than this, in either direction.
double longest_path(const Geometry& geometry, const Image& image);

}  // namespace refocal::backproject
