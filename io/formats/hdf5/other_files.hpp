#pragma once

// The files that an HDF5 file names. These look where HDF5 does, and throw InputError for a file that is missing or
// lies outside the folder of the one that names it.

#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

std::filesystem::path find_linked_file(const std::string& name, const std::filesystem::path& holder);

/// Empty, and no error, if it is missing.
std::filesystem::path find_virtual_source(const std::string& name, const std::filesystem::path& holder);

/// Has HDF5 follow every external link through `find_linked_file` and `open_file`. `lock` calls it.
void take_over_external_links();

}  // namespace refocal::hdf5
