#pragma once

// The codecs that rearrange a chunk's elements, or store other numbers for them.

#include "io/formats/zarr/decoder.hpp"
#include "io/formats/zarr/elements.hpp"

namespace refocal::zarr {

// Each adds a codec to the chain, unless it changes nothing. `chunk` is what the chain's codecs have made of a chunk so
// far, and is updated. They throw InputError.

/// The stored chunk's axis i is the given one's axis order[i].
void add_transposition(const Shape& order, ArraySpec& chunk, DecoderChain& chain);

void add_byte_order(std::endian order, const ArraySpec& chunk, DecoderChain& chain);

/// Returns false if `name` is none of numcodecs' filters that are known here.
bool try_add_filter(std::string_view name, const Json& configuration, ArraySpec& chunk, DecoderChain& chain);

}  // namespace refocal::zarr
