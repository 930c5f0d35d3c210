#pragma once

// The geometry of a labelled picture: how long its sides are, and where the samples lie along them.

#include "engine/core/axis.hpp"

namespace refocal {

/// One side of the image. Coordinates increase along it.
struct Ruler {
  std::string name;
  std::string unit;
  /// Whether the coordinates only count the samples.
  bool counts_samples = false;
  /// This many neighbouring samples share a coordinate, so that an axis of any length can be counted.
  Index group = 1;
  /// One a group, in storage order.
  std::vector<double> coordinates;
  /// The coordinates at the image's edges, half a step beyond the outer samples. Equal for a lone sample.
  double low = 0;
  double high = 0;
  Index pixels = 1;

  [[nodiscard]] double span() const { return high - low; }
  /// The pixel in which a coordinate lies.
  [[nodiscard]] Index pixel_at(double coordinate) const;
};

/// Samples that lie in one pixel are joined in a bin. A pixel without any shows the bin of the nearest.
struct Bins {
  Index count = 0;
  std::vector<Index> of_group;
  std::vector<Index> of_pixel;
};

/// Whether doubles can tell ticks apart in this range, with no overflow or underflow.
bool can_rule(double low, double high);

/// For an axis of `length` samples. It counts them if the axis is unknown, or if its coordinates cannot be drawn.
Ruler make_ruler(const Axis& axis, Index length, Index longest_side);

/// Whether a pixel is to be the same length along both.
bool is_to_scale(const Ruler& down, const Ruler& across);

/// Sets `pixels`, for an image of one axis or of two.
void choose_size(Ruler& across, Index longest_side);
void choose_size(Ruler& down, Ruler& across, Index longest_side);

Bins assign_bins(const Ruler& ruler);

}  // namespace refocal
