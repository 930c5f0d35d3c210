#pragma once

#include "io/output/format.hpp"

namespace refocal::hdf5 {

/// Joins the parts of ranks or shards as virtual datasets, so that no value is copied.
const ShareFormat& share_format();

}  // namespace refocal::hdf5
