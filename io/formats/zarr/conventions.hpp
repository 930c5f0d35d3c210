#pragma once

// What an array's numbers stand for, by the attributes that xarray writes.

#include "engine/runtime/endpoint.hpp"
#include "io/formats/zarr/node.hpp"

namespace refocal::zarr {

/// Opens an array, unpacked and with NaN for its missing values. Throws InputError.
std::unique_ptr<Source> open_values(const Node& array);

}  // namespace refocal::zarr
