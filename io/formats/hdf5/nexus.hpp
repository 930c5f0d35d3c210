#pragma once

// Finds a NeXus file's signal and its axes.

#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// The datasets that may be meant by a group, or by "/". The attributes `default` and `signal` lead to one. Where they
/// do not, these are the signals of all NXdata groups in the entries below. Outside NeXus there are none.
/// A group with the blocks of an Eiger's scan is its own signal.
std::vector<std::string> nexus_signals(hid_t file, std::string group);

/// The datasets that an attribute `axes` names for a signal, one an axis. Empty for any other dataset.
std::vector<std::string> nexus_axes(hid_t file, const std::string& dataset);

}  // namespace refocal::hdf5
