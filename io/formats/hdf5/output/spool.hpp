#pragma once

#include "io/formats/hdf5/output/result_layout.hpp"
#include "io/formats/hdf5/output/values.hpp"

namespace refocal::hdf5 {

/// Compresses the chunks of the dataset `address` on all threads into the file `path`, and only at the end hands them
/// to HDF5, whose index of chunks a kill could tear. That file has an offset and a size for each chunk, and then the
/// chunks as they came.
std::unique_ptr<Values> make_spool(const ArraySpec& spec, Compressed storage, Address address,
                                   std::filesystem::path path);

}  // namespace refocal::hdf5
