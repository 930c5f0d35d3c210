#pragma once

#include <array>

#include "engine/graph/graph.hpp"
#include "stages/focus/angular_spectrum/free_space.hpp"
#include "stages/focus/angular_spectrum/gain_planes.hpp"

namespace refocal {

/// Bounds on the magnitudes of some distances, in metres.
struct DistanceRange {
  double nearest = 0;
  double farthest = 0;

  /// The bounds for all distances from one to the other, in either order.
  static DistanceRange between(double one, double other);
};

/// Gains are made in rounds. Each fills the planes that have so many far axes, and then transforms all planes.
struct GainRound {
  int far_axes = 0;
  bool then_along_y = false;
  bool then_along_x = false;
};

struct Propagation {
  /// The wavelength in the medium, in metres.
  double wavelength = 0;
  /// The spacing along y and x, in metres.
  std::array<double, 2> spacing{};
  bool band_limit = false;
  /// Without this, the padded frame is taken to be periodic.
  std::optional<FreeSpace> free_space;

  [[nodiscard]] std::vector<GainRound> rounds(DistanceRange range) const;

  /// Enqueues the kernel of one round. `earlier` is what the round before left, or null. In free space, the gains are
  /// multiplied by `scale` as well as by the FFT's 1/N.
  void fill(Stream& stream, Scalar precision, const GainPlanes& planes, const GainRound& round, double scale,
            const std::byte* earlier, std::byte* to) const;
};

/// The distances that gains are for: the same for all frames, or one for each.
struct GainDistances {
  Shape shape;
  DistanceRange range;
  /// The distances in metres. They are not used if `of_frames` gives each frame its own.
  std::vector<double> values;
  std::optional<ArrayId> of_frames;
  /// The trial moves each of the distances.
  Trial trial;

  /// Makes distances that all frames share. The shape is empty for one distance, and has an axis for a stack.
  static GainDistances shared(Shape shape, std::vector<double> values);
};

/// Adds the steps that make gains (distances..., ky, kx), with the FFT's 1/N in them. Being steps, they are computed
/// once for all frames where they fit, and tile by tile where they do not.
ArrayId add_gains(Graph& graph, const Propagation& propagation, const GainDistances& distances,
                  const PaddedSizes& sizes, Scalar precision);

/// Multiplies spectra by the gains for those distances.
ArrayId apply_gains(Graph& graph, ArrayId spectra, ArrayId gains, const GainDistances& distances);

}  // namespace refocal
