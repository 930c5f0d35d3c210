#pragma once

#include "engine/core/array_spec.hpp"

namespace refocal {

/// No transform is scaled. A real signal's spectrum has n / 2 + 1 bins along the last transformed axis.
enum class FftKind : std::uint8_t { forward, inverse, real_to_complex, complex_to_real };

/// Transforms of a dense array of shape (outer, sizes..., inner) along the one to three axes of `sizes`.
/// Real kinds need inner = 1 and separate buffers, and complex_to_real destroys its input.
struct FftLayout {
  FftKind kind = FftKind::forward;
  Scalar precision = Scalar::float32;
  Index outer = 1;
  Shape sizes;
  Index inner = 1;

  [[nodiscard]] bool is_real() const { return kind == FftKind::real_to_complex || kind == FftKind::complex_to_real; }
  [[nodiscard]] Shape spectrum_sizes() const;
  [[nodiscard]] Index complex_bytes() const { return DType{precision, true}.bytes(); }

  /// The size of the work area that a transform must be given. It is a formula so that planning needs no device, and
  /// the back ends choose batches that fit it.
  [[nodiscard]] Index work_bytes() const;

  bool operator==(const FftLayout&) const = default;
};

/// The smallest size at least `size` with no prime factor above 7.
Index smooth_size(Index size);

}  // namespace refocal
