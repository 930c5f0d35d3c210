#pragma once

// Scaled and missing values, as GDAL and ImageJ mark them in a TIFF file.

#include <filesystem>

#include "io/sources/converted.hpp"

namespace refocal {

/// Nothing if the file's values are as stored. Throws InputError for a calibration that it cannot apply.
std::optional<Conversion> find_tiff_calibration(const std::filesystem::path& path, Source& stored);

}  // namespace refocal
