#pragma once

#include <span>

namespace refocal::statistics {

/// The median of at least one sample, or NaN if any is NaN. It reorders the samples.
template <class Real>
Real median_in_place(std::span<Real> samples);

}  // namespace refocal::statistics
