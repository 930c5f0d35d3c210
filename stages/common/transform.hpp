#pragma once

#include "engine/planning/step.hpp"
#include "engine/runtime/fft.hpp"

namespace refocal {

/// An unscaled complex transform, forward or inverse, along one axis. Those of the last axes merge in a pass.
std::shared_ptr<const Step> make_transform(const ArraySpec& input, std::size_t axis, FftKind kind);

}  // namespace refocal
