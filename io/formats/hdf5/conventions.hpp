#pragma once

// Finds a NeXus file's signal and axes, and unpacks coordinates. io/conventions/ says what stored numbers stand for.

#include <span>

#include "io/conventions/metadata.hpp"
#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// Turns the stored numbers of a dataset of coordinates into their values, or NaN if missing. Throws InputError.
void unpack_coordinates(hid_t dataset, const Metadata& metadata, std::span<double> coordinates);

/// The dataset that the attributes `default` and `signal` lead to from a group. Empty if there is none.
std::string nexus_signal(hid_t file, std::string group);

/// The datasets that the group's attribute `axes` names for a signal, one an axis. Empty for any other dataset.
std::vector<std::string> nexus_axes(hid_t file, const std::string& dataset);

}  // namespace refocal::hdf5
