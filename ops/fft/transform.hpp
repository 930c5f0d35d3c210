#pragma once

#include "engine/backends/fft.hpp"
#include "engine/graph/step.hpp"

namespace refocal {

/// An unscaled complex transform, forward or inverse, along one axis. Transforms of the last axes merge if they share a
/// pass.
std::shared_ptr<const Step> make_transform(const ArraySpec& input, std::size_t axis, FftKind kind);

}  // namespace refocal
