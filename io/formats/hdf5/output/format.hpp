#pragma once

#include "io/output/format.hpp"

namespace refocal::hdf5 {

/// Results as HDF5 files, and as MAT v7.3 files where the name ends in .mat.
const OutputFormat& output_format();

}  // namespace refocal::hdf5
