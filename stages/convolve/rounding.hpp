#pragma once

// A transform spreads the rounding error of its largest values over a whole block, yet each output must be right
// relative to its own weight: the sum of |sample| * |tap| under the kernel there. So a block has a threshold, the least
// weight for which its error is allowed, and every output must be shown to weigh that much. One that is itself as
// large as the threshold does. A smaller one is uncertain until its samples have been looked at.

#include <algorithm>
#include <limits>

#include "engine/core/complex.hpp"

namespace refocal {

/// The larger of a value's parts, which is within a factor of sqrt(2) of its magnitude.
template <class T>
REFOCAL_HD RealOf<T> size_of(T value) {
  if constexpr (kIsComplex<T>) {
#ifdef __CUDA_ARCH__
    return fmax(fabs(value.re), fabs(value.im));
#else
    return std::max(std::abs(value.re), std::abs(value.im));
#endif
  } else {
    return std::abs(value);
  }
}

/// The error of a block's outputs is within this many times max(|sample| * gain, |output|), at their largest in the
/// block. Over noise, steps, impulses, tones and chirps, the worst seen is 10 epsilons beside large values, and 7.5
/// far from them, where it matters.
template <class Real>
inline constexpr Real kTransformError = 12 * std::numeric_limits<Real>::epsilon();

/// What may stand for a block's largest output in that rule, given the outputs' root mean square. The error follows the
/// block's energy, so a few echoes leave far less of it than a tone of their height: at worst 2 epsilons of the peak
/// and 14.5 of the root mean square.
template <class Real>
REFOCAL_HD Real output_level(Real peak, Real rms) {
  return (peak + std::min(8 * rms, 6 * peak)) / 6;
}

/// One of a kernel's large taps. A few of them usually show that an output weighs enough.
template <class Real>
struct alignas(16) Probe {
  int z;
  int y;
  int x;
  Real magnitude;
};

/// Probes are taken in groups, whose loads overlap.
inline constexpr int kProbesAtOnce = 4;
/// Where the large taps may all fall beyond the data, no more are tried before other means.
inline constexpr int kProbesNearAnEdge = 2 * kProbesAtOnce;

/// What a kernel and a size of block do to rounding errors.
template <class Real>
struct RoundingModel {
  /// How much the kernel amplifies the error of the samples' spectrum.
  Real gain = 0;
  /// This stands for the error of values too small to be normal.
  Real underflow = 0;
  /// Larger samples may overflow in a transform.
  Real max_sample = 0;
  /// The error that an output may have, as a part of its weight.
  Real tolerance = 0;
  /// The sum of |tap|.
  Real tap_sum = 0;

  /// The least weight for which a block's error is allowed. It is infinite if no output can be trusted.
  [[nodiscard]] REFOCAL_HD Real threshold(Real sample_peak, Real output_peak) const {
    if (sample_peak > max_sample) return std::numeric_limits<Real>::infinity();
    if (sample_peak == 0 || tap_sum == 0) return 0;
    return (std::max(sample_peak * gain, output_peak) + underflow) * (kTransformError<Real> / tolerance);
  }

  template <class Other>
  [[nodiscard]] RoundingModel<Other> as() const {
    return {static_cast<Other>(gain), static_cast<Other>(underflow), static_cast<Other>(max_sample),
            static_cast<Other>(tolerance), static_cast<Other>(tap_sum)};
  }
};

/// The model for a block that is done again in double, where samples and taps are scaled so that nothing overflows.
struct ScaledRoundingModel {
  /// Taps are divided by 2 to this power.
  int tap_exponent = 0;
  double gain = 0;
  /// The error that any output may have, as a part of the largest weight in its frame.
  double floor = 0;
};

/// The power of two that brings a value near to 1, and whose reciprocal is a double too.
REFOCAL_HD inline int scaling_exponent(double value) {
  constexpr int kMaxExponent = 1000;
  return value == 0 ? 0 : std::clamp(ilogb(value), -kMaxExponent, +kMaxExponent);
}

}  // namespace refocal
