#pragma once

// The selections by which a virtual dataset maps its sources.

#include "io/formats/hdf5/api.hpp"
#include "io/sources/mosaic.hpp"

namespace refocal::hdf5 {

/// The size of stripes that have no end.
inline constexpr Index kEndless = Index{1} << 62;

/// Nothing if the selection is irregular. `shape` is that of its dataset.
std::optional<Hyperslab> hyperslab_of(hid_t selection, const Shape& shape);

/// The box round any selection, cut to the shape.
Hyperslab bounds_of(hid_t selection, const Shape& shape);

/// Without what lies beyond the shape.
Hyperslab clipped(Hyperslab hyperslab, const Shape& shape);

struct Mapping {
  /// What the source has of it. There is none if that is nothing.
  std::optional<MosaicTile> tile;
  /// The places for which the source is too small.
  std::vector<Hyperslab> lacking;
};

/// Maps what `taken` selects from a source to `place` in a virtual dataset of `shape`. Nothing unless each axis of the
/// one goes to an axis of the other.
std::optional<Mapping> map_axes(hid_t taken, const Shape& source, const Hyperslab& place, const Shape& shape);

}  // namespace refocal::hdf5
