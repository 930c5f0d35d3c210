#pragma once

#include <functional>

#include "engine/platform/file.hpp"

namespace refocal {

/// Takes a pixel's row in the file's order, its column, and its index in the palette. The column may lie beyond the
/// picture, as writers pad rows.
using TakeBmpPixel = std::function<void(Index, Index, std::byte)>;

/// Decodes the first `rows` rows of RLE4 or RLE8, which starts at `offset`. Pixels may be left out. Throws InputError.
void decode_bmp_runs(const platform::File& file, Index offset, Index bits, Index rows, const TakeBmpPixel& take);

}  // namespace refocal
