#pragma once

#include "engine/core/axis.hpp"
#include "io/formats/zarr/node.hpp"

namespace refocal::zarr {

/// An array's axes, from OME-Zarr's description in a group above it, and from the arrays beside it that have the names
/// of its dimensions, as xarray writes them. It adds the folders that it has used. What makes no sense is left unknown.
/// `image` is the group that has named the array as its level, or empty.
std::vector<Axis> read_axes(const Node& array, const std::filesystem::path& image, const Shape& shape,
                            std::vector<std::filesystem::path>& used);

}  // namespace refocal::zarr
