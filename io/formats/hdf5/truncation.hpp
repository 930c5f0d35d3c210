#pragma once

// HDF5 refuses a file that is cut short, unless it is marked as open for a SWMR writer. Then it gives zeros for what
// lies past the end. Such a file does not state its size either, so only the places of its values tell.

#include "io/common/missing_parts.hpp"
#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// Throws InputError if the dataset's values lie past the end of its file. An uncompressed chunk within which the file
/// ends may also be one that the writer has begun to fill, so it returns the rest of that.
std::optional<MissingPart> check_for_truncation(hid_t dataset, hid_t creation);

}  // namespace refocal::hdf5
