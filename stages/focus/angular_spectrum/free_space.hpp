#pragma once

#include <array>
#include <span>

#include "engine/core/array_spec.hpp"

namespace refocal {

/// Propagation of a frame that has nothing round it. Lengths are in wavelengths.
///
/// Along each axis, the gains for a short distance are samples of the transfer function, on a grid that is wider than
/// the frame by as much as light can move. Further away that grid would grow without end. There the axis is "far", and
/// the gains are the transform of the impulse response, for which twice the frame is enough.
struct FreeSpace {
  struct Side {
    /// How many samples the frame has. With only one, the field is taken to be the same all along the axis.
    Index frame = 1;
    double spacing = 1;
    /// The sine of the angle of a wave at Nyquist's frequency. Above 1, that wave is evanescent.
    double steepest = 0;
    /// The axis is far at distances greater than this.
    double far = 0;
  };

  Side y;
  Side x;

  [[nodiscard]] REFOCAL_HD int far_axes(double distance) const {
    return (distance > y.far ? 1 : 0) + (distance > x.far ? 1 : 0);
  }
};

/// The spacing is in wavelengths.
FreeSpace free_space_round(const Shape& frame, std::array<double, 2> spacing);

struct PaddedSizes {
  /// The sizes of the frames' transforms.
  Shape spectra;
  /// The sizes at which the gains are computed. Where one is larger, their impulse response is then cut down to the
  /// spectra's size.
  Shape gains;
};

/// Chooses the padding for these distances, which are in wavelengths and of either sign.
PaddedSizes sizes_for_distances(const FreeSpace& space, std::span<const double> distances);

/// Chooses the padding for all distances whose magnitude lies between two. Autofocus's trials compute their gains at
/// the size of the spectra.
PaddedSizes sizes_for_search(const FreeSpace& space, double nearest, double farthest);

}  // namespace refocal
