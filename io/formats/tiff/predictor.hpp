#pragma once

#include "io/common/codecs.hpp"
#include "io/formats/tiff/page_format.hpp"

namespace refocal::tiff {

/// Whether the page has no predictor, or one that undo_predictor knows.
bool has_plain_predictor(const PageFormat& format);

/// Turns whole rows of a block, as they were before compression, into samples. Returns the byte order of those.
std::endian undo_predictor(const PageFormat& format, std::endian file_order, Bytes rows);

}  // namespace refocal::tiff
