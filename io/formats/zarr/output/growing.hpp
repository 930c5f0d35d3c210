#pragma once

#include "io/output/growing_files.hpp"

namespace refocal::zarr {

/// How the names start of files that are about to replace others. Readers pass over them.
inline constexpr const char* kPendingPrefix = ".pending-";

const GrowingFormat& growing_format();

}  // namespace refocal::zarr
