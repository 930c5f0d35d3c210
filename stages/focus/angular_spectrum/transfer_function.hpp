#pragma once

#include <array>

#include "engine/graph/graph.hpp"
#include "stages/focus/angular_spectrum/free_space.hpp"
#include "stages/focus/angular_spectrum/gain_planes.hpp"

namespace refocal {

/// The sizes of some distances lie between these, in metres.
struct DistanceRange {
  double nearest = 0;
  double farthest = 0;

  /// Of all from one distance to another, in either order.
  static DistanceRange between(double one, double other);
};

/// Gains are made in legs. Each fills the planes that have so many far axes, and then transforms all planes.
struct GainRound {
  int far_axes = 0;
  bool then_along_y = false;
  bool then_along_x = false;
};

struct Propagation {
  /// In the medium.
  double wavelength = 0;
  /// Along y and x.
  std::array<double, 2> spacing{};
  bool band_limit = false;
  /// Without it, the padded frame repeats.
  std::optional<FreeSpace> free_space;

  [[nodiscard]] std::vector<GainRound> rounds(DistanceRange range) const;

  /// Enqueues a leg's filling. `earlier` is what the leg before left, or null. `scale` joins the FFT's 1/N in free
  /// space.
  void fill(Stream& stream, Scalar precision, const GainPlanes& planes, const GainRound& round, double scale,
            const std::byte* earlier, std::byte* to) const;
};

/// The distances that gains are for: the same for all frames, or one for each.
struct GainDistances {
  Shape shape;
  DistanceRange range;
  /// In metres, unless there is `of_frames`.
  std::vector<double> values;
  std::optional<ArrayId> of_frames;
  /// Moves each of them.
  Trial trial;

  /// One with an empty shape, or a stack.
  static GainDistances shared(Shape shape, std::vector<double> values);
};

/// Adds the steps that make gains (distances..., ky, kx), with the FFT's 1/N in them. Being steps, they are computed
/// once for all frames where they fit, and tile by tile where they do not.
ArrayId add_gains(Graph& graph, const Propagation& propagation, const GainDistances& distances,
                  const PaddedSizes& sizes, Scalar precision);

/// Multiplies spectra by the gains for those distances.
ArrayId apply_gains(Graph& graph, ArrayId spectra, ArrayId gains, const GainDistances& distances);

}  // namespace refocal
