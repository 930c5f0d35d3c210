#pragma once

#include "stages/focus/backproject/geometry/geometry.hpp"

namespace refocal::backproject {

/// The keys of a table in the place of `apodization`.
const OptionTable& apodization_keys();

/// Reads the f-numbers and `apodization` into the legs' apertures. It throws InputError.
void read_apertures(const Options& options, const Image& image, double wavelength, Geometry& geometry);

}  // namespace refocal::backproject
