#pragma once

#include "io/output/format.hpp"

namespace refocal {

/// Results as NumPy's .npy files.
const OutputFormat& npy_output_format();

}  // namespace refocal
