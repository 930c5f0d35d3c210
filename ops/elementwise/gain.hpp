#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// Multiplies complex spectra (..., bins...) by gains (planes..., bins...), to give (..., planes..., bins...).
/// It reports spectra that a NaN or Inf has spoiled.
std::shared_ptr<const Step> make_apply_gain(const ArraySpec& spectra, const Shape& gains, std::size_t bin_axes);

}  // namespace refocal
