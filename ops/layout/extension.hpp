#pragma once

#include "engine/graph/step.hpp"
#include "ops/layout/extended_carrier.hpp"

namespace refocal {

/// Lengthens an axis for a circular transform. The samples stay at its start. The first half of the gap continues their
/// end, and the second half leads up to their start.
struct Extension {
  std::size_t axis = 0;
  Index size = 0;
  Boundary boundary = Boundary::zero;
  /// If this is set, the step's second input is the carrier's frequencies. The boundary then applies to the envelope:
  /// the carrier runs on past each end, and so do the offset and the opposite sideband that the samples have there.
  std::optional<ExtendedCarrier> carrier;
};

/// The input must be complex and of a working type.
std::shared_ptr<const Step> make_extension(const ArraySpec& input, const Extension& extension);

}  // namespace refocal
