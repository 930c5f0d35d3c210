#pragma once

#include "io/common/codecs.hpp"
#include "io/formats/tiff/page_format.hpp"

namespace refocal::tiff {

/// Widens the packed samples of whole rows of a block to their type. Only samples of 24 bits have a byte order.
void unpack_rows(const PageFormat& format, std::endian order, ConstBytes rows, std::byte* to);

}  // namespace refocal::tiff
