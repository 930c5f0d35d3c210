#pragma once

// libtiff takes a Deflate stream that runs over its block for sound, and never reaches the checksum. Damage often makes
// a stream do that, and would then give wrong numbers without a word. So Deflate is decoded here.

#include "io/common/codecs.hpp"
#include "io/formats/tiff/page_format.hpp"

namespace refocal::tiff {

/// Whether a page is compressed by Deflate, in a way that needs nothing of libtiff.
bool can_inflate(const PageFormat& format);

/// Fills whole rows of a block, and leaves the predictor to the caller. Throws InputError if they are damaged.
void inflate_rows(const PageFormat& format, ConstBytes stored, Bytes rows);

}  // namespace refocal::tiff
