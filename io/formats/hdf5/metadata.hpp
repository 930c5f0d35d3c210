#pragma once

#include "io/conventions/metadata.hpp"
#include "io/formats/hdf5/dimensions.hpp"
#include "io/formats/hdf5/links.hpp"

namespace refocal::hdf5 {

/// It remembers what datasets share, so use one for all of a file's. The dataset must stay open while its metadata is
/// used, and the lock held.
class MetadataReader {
 public:
  /// Of the dataset that `path` leads to in `file`, which may be any object there.
  Metadata of(hid_t dataset, hid_t file, const std::string& path);
  /// Finds the metadata by the path that HDF5 knows for the dataset.
  Metadata of(hid_t dataset);

 private:
  LinkFinder links_;
  DimensionLengths dimensions_;
};

/// Only the attributes of this object, which it gives for any place.
Metadata attributes_of(hid_t object);

}  // namespace refocal::hdf5
