#pragma once

// Reads dimension scales from their attributes. HDF5's own H5DS functions trust those to have the right type and size.

#include <array>

#include "engine/core/axis.hpp"
#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// How the name begins of a scale that netCDF writes for a dimension without coordinates.
inline constexpr std::string_view kPlaceholder = "This is a netCDF dimension but not a netCDF variable";

/// What the CF conventions say of coordinates, and what holds for any selection of them.
inline constexpr std::array kAboutCoordinates{"calendar", "standard_name", "long_name", "axis", "positive"};

/// One for each axis of `shape`, which is unknown if anything is amiss with its first scale. `others` may name a
/// dataset in `file` for each, to try then. If it `is_growing`, the first has as many coordinates as have been written.
std::vector<Axis> read_scales(hid_t file, hid_t dataset, const Shape& shape, const std::vector<std::string>& others,
                              bool is_growing = false);

}  // namespace refocal::hdf5
