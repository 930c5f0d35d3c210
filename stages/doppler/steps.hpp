#pragma once

#include "engine/graph/step.hpp"

namespace refocal::doppler {

/// Drops `axis`, and gives the mean of x[n + lag] conj(x[n]) along it, in double. At lag 0 that is real, and any other
/// lag needs complex input.
std::shared_ptr<const Step> make_autocorrelation(const ArraySpec& input, std::size_t axis, Index lag);

/// Averages an array of doubles over `taps` neighbours along one axis, or near its ends over those that it has. An even
/// box lies as that of `convolve` does.
std::shared_ptr<const Step> make_box_mean(const ArraySpec& input, std::size_t axis, Index taps);

/// Takes complex128 to `scale` times its angle, in this precision.
std::shared_ptr<const Step> make_velocity(const Shape& shape, double scale, Scalar precision);

}  // namespace refocal::doppler
