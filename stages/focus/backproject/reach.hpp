#pragma once

// Checks that an image lies within the traces' record and apertures.

#include "stages/focus/backproject/geometry.hpp"
#include "stages/focus/sampling.hpp"

namespace refocal::backproject {

/// Throws InputError if no trace sees the image, and warns if they see little of it.
void check_reach(const Value& stage, const Geometry& geometry, const Image& image,
                 const std::optional<Sampling>& sampling, std::vector<std::string>& warnings);

/// Frequency samples have no end of record, but repeat in range. This warns if the image is several such periods deep.
void check_ambiguity(const Value& stage, const Geometry& geometry, const Image& image, double frequency_step,
                     std::vector<std::string>& warnings);

/// An upper bound on the magnitude of any trace's path to any pixel.
double longest_path(const Geometry& geometry, const Image& image);

}  // namespace refocal::backproject
