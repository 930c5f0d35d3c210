#pragma once

#include "pipeline/stage.hpp"
#include "stages/focus/angular_spectrum/transfer_function.hpp"

namespace refocal {

/// Fresnel's scaling theorem. With a point source R before the frame, the plane at a distance d shows in the frame
/// magnified by M = R / (R + d), just as it would at the distance M d in a plane wave. Without one, M is 1.
class PointSource {
 public:
  /// `source_distance` may be null.
  explicit PointSource(const Value* source_distance);

  /// Gives M d. Throws InputError, for `option`, if the plane does not lie beyond the source.
  [[nodiscard]] double to_plane_wave(const Value& option, double distance) const;
  /// Does the same for distances that are known only during the run.
  [[nodiscard]] GainDistances to_plane_wave(const Value& option, GainDistances distances, GraphBuilder& builder) const;

  /// Turns the distances that autofocus has found in a plane wave into true ones. `search` has the true ends.
  void restore(std::vector<ReadingArray>& readings, const Value& search, GraphBuilder& builder) const;

  /// Divides the frame's coordinates by M.
  void demagnify(Axis& axis, double distance) const;

 private:
  /// 1 / R, which is 0 for a plane wave.
  double curvature_ = 0;
};

}  // namespace refocal
