#pragma once

#include "io/conventions/metadata.hpp"
#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// Of the dataset that `path` leads to in `file`. Both must stay open while it is used, and the lock held.
Metadata metadata_of(hid_t file, hid_t dataset, const std::string& path);
/// Finds the metadata by the path that HDF5 knows for the dataset.
Metadata metadata_of(hid_t dataset);

/// Only the attributes of this object, which it gives for any place.
Metadata attributes_of(hid_t object);

/// Empty if there is no such object.
Handle try_open(hid_t file, const std::string& name);

}  // namespace refocal::hdf5
