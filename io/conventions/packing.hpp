#pragma once

// Scaled and missing values, as netCDF and NeXus mark them.

#include "io/conventions/metadata.hpp"
#include "io/sources/converted.hpp"

namespace refocal {

/// Nothing if values are as stored. Throws InputError for packing that cannot be undone.
std::optional<Conversion> find_packing(const Metadata& metadata, DType stored);

}  // namespace refocal
