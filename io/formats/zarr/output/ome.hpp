#pragma once

// OME-Zarr 0.5's description of an image, by which viewers know its axes and the size of its pixels.

#include "engine/core/axis.hpp"
#include "io/formats/zarr/json.hpp"

namespace refocal::zarr {

/// Why viewers would take an image's channels for slices, as in ImageJ's order of axes. It is empty if they would not.
std::string obstacle_in_axes(const std::vector<Axis>& axes);

/// The name that viewers expect for an axis at this place. There is an Axis for each, known or not.
std::string usual_axis_name(const std::vector<Axis>& axes, std::size_t axis);

/// The attribute "ome" of a group whose image is the array `path`. It is null for an array that OME-Zarr cannot
/// describe: one with fewer than two axes or more than five, or with its colours last.
Json describe_image(const std::string& path, const std::vector<Axis>& axes, const std::vector<std::string>& axis_names);

}  // namespace refocal::zarr
