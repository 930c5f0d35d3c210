#pragma once

// The codecs that know nothing of elements: compressors, checksums and the shuffle.

#include "io/formats/zarr/decoder.hpp"
#include "io/formats/zarr/json.hpp"

namespace refocal::zarr {

/// Adds the codec, and returns true, if it is one of these. `name` is as in Zarr 2. Throws InputError.
bool try_add_byte_codec(std::string_view name, const Json& configuration, DecoderChain& chain);

}  // namespace refocal::zarr
