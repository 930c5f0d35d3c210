#pragma once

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
};

Scalar as_unsigned(Scalar scalar);

/// Of one source, or of two real ones that are the parts of complex numbers.
std::unique_ptr<Source> make_converted_source(std::unique_ptr<Source> first, std::unique_ptr<Source> imaginary,
                                              Conversion conversion);

}  // namespace refocal
