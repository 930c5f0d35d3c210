#pragma once

// libtiff takes a Deflate stream that runs over its block for sound, and never reaches the checksum. Damage often makes
// a stream do that, and would then give wrong numbers without a word. So Deflate is decoded here.

#include "io/common/codecs.hpp"
#include "io/formats/tiff/page_format.hpp"

namespace refocal::tiff {

/// Whether a page is compressed by Deflate, with a predictor that inflate_rows undoes.
bool can_inflate(const PageFormat& format);

/// Decodes whole rows of a block, and returns the byte order of their samples. Throws InputError if they are damaged.
std::endian inflate_rows(const PageFormat& format, std::endian file_order, ConstBytes stored, Bytes rows);

}  // namespace refocal::tiff
