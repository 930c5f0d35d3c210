#pragma once

#include <limits>
#include <span>

#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// From stored numbers to those that they stand for.
struct Conversion {
  Scalar to = Scalar::float64;
  /// Whether stored integers are unsigned, whatever their type says.
  bool is_unsigned = false;
  double scale = 1;
  double offset = 0;
  /// Stored values that become NaN.
  std::vector<double> missing;
  /// Stored values outside these limits become NaN too.
  double valid_min = -std::numeric_limits<double>::infinity();
  double valid_max = std::numeric_limits<double>::infinity();
  /// Unless it is empty, the array has this larger shape, and is NaN beyond the stored numbers.
  Shape padded_shape;

  [[nodiscard]] bool is_padded() const { return !padded_shape.empty(); }
  [[nodiscard]] bool is_scaled() const { return scale != 1 || offset != 0; }
  [[nodiscard]] bool has_valid_range() const;
  [[nodiscard]] bool keeps_values() const {
    return !is_scaled() && missing.empty() && !has_valid_range() && !is_padded();
  }

  /// Marks what is missing, and then computes stored * scale + offset.
  void apply(std::span<double> values) const;
};

Scalar as_unsigned(Scalar scalar);

/// Of one source, or of two real ones that are the parts of complex numbers.
std::unique_ptr<Source> make_converted_source(std::unique_ptr<Source> first, std::unique_ptr<Source> imaginary,
                                              Conversion conversion);

}  // namespace refocal
