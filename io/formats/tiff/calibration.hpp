#pragma once

// Scaled and missing values, as GDAL, ImageJ and gel scanners mark them in a TIFF file.

#include "engine/runtime/endpoint.hpp"
#include "io/formats/tiff/tags.hpp"

namespace refocal::tiff {

/// The stored number that stands in for strips and tiles which were never written.
double blank_value(const Tags& tags);

/// Turns a source of stored numbers into one of what they stand for, and returns whether those differ. Throws
/// InputError for a calibration that it cannot apply.
bool calibrate(const Tags& tags, const ArraySpec& page, std::unique_ptr<Source>& source);

}  // namespace refocal::tiff
