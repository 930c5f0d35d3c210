#pragma once

#include "io/result/values.hpp"

namespace refocal {

/// A shape of about a MiB for a file's chunks, such that each lies within one of the tiles that are written.
Shape chunk_within(const ArraySpec& spec, const Shape& tile);

/// Compresses chunks on all threads into the file `places.aside`, and only at the end hands them to HDF5, whose index
/// of chunks a kill could tear. That file has an offset and a size for each chunk, and then the chunks as they came.
std::unique_ptr<Values> make_spool(const ArraySpec& spec, const hdf5::Compressed& storage, Values::Places places);

}  // namespace refocal
