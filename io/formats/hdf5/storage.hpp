#pragma once

#include "engine/core/region.hpp"
#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// For a virtual dataset, the box round each source's part of it. Otherwise there are none.
std::vector<Region> source_boxes(hid_t dataset);

/// Empty unless it is stored in chunks.
Shape chunk_shape(hid_t creation);

/// "contiguous", "chunks of 1 x 512 x 512, deflate" and the like.
std::string describe_storage(hid_t dataset);

std::string library_version();

}  // namespace refocal::hdf5
