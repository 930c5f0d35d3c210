#pragma once

// What MATLAB, netCDF and NeXus say in attributes about an HDF5 dataset that is read.

#include "engine/core/axis.hpp"
#include "io/hdf5/api.hpp"
#include "io/sources/converted.hpp"

namespace refocal::hdf5 {

/// What a MATLAB variable, dataset or group, holds if that is neither numbers nor one struct. Otherwise nothing.
std::optional<std::string> matlab_other(hid_t object);

/// MATLAB stores a logical array as bytes, and an empty one as its size.
ArraySpec matlab_spec(hid_t dataset, ArraySpec stored);

/// By scale_factor, add_offset, _Unsigned, _FillValue and missing_value. Nothing if values are as stored.
std::optional<Conversion> netcdf_conversion(hid_t dataset, Scalar stored);

/// The dataset that the attributes `default` and `signal` lead to from a group. Empty if there is none.
std::string nexus_signal(hid_t file, std::string group);

/// The datasets that the group's attribute `axes` names for a signal, one an axis. Empty for any other dataset.
std::vector<std::string> nexus_axes(hid_t file, const std::string& dataset);

}  // namespace refocal::hdf5
