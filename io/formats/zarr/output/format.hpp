#pragma once

#include "io/output/format.hpp"

namespace refocal::zarr {

/// Zarr 3, with OME-Zarr's metadata.
const OutputFormat& output_format();

}  // namespace refocal::zarr
