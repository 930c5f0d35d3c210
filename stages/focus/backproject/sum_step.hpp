#pragma once

#include "stages/focus/backproject/geometry.hpp"
#include "stages/focus/backproject/upsampling.hpp"

namespace refocal::backproject {

/// Upsamples traces, a block at a time, and sums them into images. Its inputs are the traces, a float64 array with a
/// Trace for each, and, unless the image is a grid, one with a Point for each pixel.
std::shared_ptr<const Step> make_sum(const ArraySpec& traces, const Geometry& geometry, const Image& image,
                                     Upsampling upsampling);

}  // namespace refocal::backproject
