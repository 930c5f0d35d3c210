#pragma once

#include <cmath>
#include <complex>

namespace refocal {

/// The host's type for one element of any array.
using Number = std::complex<double>;

inline bool is_finite(Number value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

}  // namespace refocal
