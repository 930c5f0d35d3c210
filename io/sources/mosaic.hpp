#pragma once

#include <functional>

#include "engine/core/slice.hpp"
#include "engine/runtime/endpoint.hpp"
#include "io/sources/stripes.hpp"

namespace refocal {

/// Where a selection from one member lies in a mosaic.
struct MosaicTile {
  std::size_t member = 0;
  /// There is one for each of the member's axes, in their order.
  std::vector<Slice> slices;
  /// The mosaic's axis for each slice that is not dropped, in rising order. On any other, the place has one index.
  std::vector<std::size_t> axes;
  Hyperslab place;
};

/// An array that is pieced together from others of its type, as a virtual dataset is.
struct Mosaic {
  /// Where they overlap, the later one counts.
  std::vector<MosaicTile> tiles;
  /// The bytes of one element, which stands wherever no tile lies.
  std::vector<std::byte> fill;
  /// It may be asked for a member many times. Threads read what it gives at once. Throws InputError.
  std::function<std::unique_ptr<Source>(std::size_t)> open;
};

/// It reads the tiles on all threads, and holds only a bounded number of members open.
std::unique_ptr<Source> make_mosaic_source(ArraySpec spec, Mosaic mosaic);

}  // namespace refocal
