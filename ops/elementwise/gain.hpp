#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// Multiplies complex spectra (..., bins...) by gains (planes..., bins...), to give (..., planes..., bins...). It
/// counts the spectra that have a NaN or Inf.
std::shared_ptr<const Step> make_apply_gain(const ArraySpec& spectra, const Shape& gains, std::size_t bin_axes);

}  // namespace refocal
