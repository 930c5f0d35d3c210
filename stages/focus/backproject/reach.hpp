#pragma once

// Checks that an image lies within the traces' record and apertures. They throw InputError, or add a warning.

#include "stages/focus/backproject/geometry/geometry.hpp"
#include "stages/focus/sampling.hpp"

namespace refocal::backproject {

/// Refuses an image that no trace sees, and warns if they see little of it.
void check_reach(const Options& options, const Geometry& geometry, const Image& image,
                 const std::optional<Sampling>& sampling, std::vector<std::string>& warnings);

/// Frequency samples have no end of record, but repeat in range. This warns if the image is several such periods deep.
void check_ambiguity(const Value& stage, const Geometry& geometry, const Image& image, double frequency_step,
                     std::vector<std::string>& warnings);

/// Real frequency samples cannot tell the delay t from -t. This refuses an image that may have both.
void refuse_mirror_images(const Value& frequency, const Geometry& geometry, const Image& image, double frequency_step);

/// An upper bound on the magnitude of any trace's path to any pixel, and of its parts. It leaves out the user's tables.
double longest_path(const Geometry& geometry, const Image& image);

}  // namespace refocal::backproject
