#pragma once

#include "io/output/growing_files.hpp"

namespace refocal::hdf5 {

const GrowingFormat& growing_format();

}  // namespace refocal::hdf5
