#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// Lengthens an axis for a circular transform. The samples stay at its start. The first half of the gap continues their
/// end, and the second half leads up to their start.
struct Extension {
  std::size_t axis = 0;
  Index size = 0;
  Boundary boundary = Boundary::zero;
  /// If this is set, the step's second input is a carrier, and this is its entry for the axis. The boundary then
  /// applies to the envelope, so that the carrier runs on past each end, about the level that the samples have there.
  std::optional<Index> carrier_entry;
  /// How many samples are averaged for each end's level. With a carrier it must be at least 1.
  Index level_samples = 0;
};

/// The input must be complex and of a working type.
std::shared_ptr<const Step> make_extension(const ArraySpec& input, const Extension& extension);

}  // namespace refocal
