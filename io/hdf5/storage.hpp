#pragma once

#include "io/hdf5/api.hpp"

namespace refocal::hdf5 {

/// "contiguous", "chunks of 1 x 512 x 512, deflate" and the like.
std::string describe_storage(hid_t dataset);

/// Throws InputError for what HDF5 would read as zeros, or refuse only later and obscurely: a missing virtual source,
/// a short external file, a missing filter. Returns the files that hold the data.
std::vector<std::filesystem::path> check_storage(hid_t dataset);

}  // namespace refocal::hdf5
