#pragma once

#include "io/output/format.hpp"

namespace refocal::tiff {

/// Results as ImageJ's hyperstacks.
const OutputFormat& output_format();

}  // namespace refocal::tiff
