#pragma once

#include "pipeline/graph_builder.hpp"
#include "stages/focus/angular_spectrum/transfer_function.hpp"

namespace refocal {

/// The distances that an earlier stage finds during the run, lined up with this stage's frames.
struct DistanceReading {
  GainDistances distances;
  /// The axis of the frames that each axis of the distances follows. Along the others, all frames share a distance.
  std::vector<std::size_t> axes;
};

/// Nothing unless `distance` names a reading. Throws InputError if that is no distance, or does not broadcast against
/// `batch`, the shape in front of y and x.
std::optional<DistanceReading> use_distance_reading(const Value& distance, const Shape& batch, GraphBuilder& builder);

/// Multiplies each spectrum by the gains for its distance.
ArrayId apply_gains(Graph& graph, ArrayId spectra, ArrayId gains, const DistanceReading& reading);

}  // namespace refocal
