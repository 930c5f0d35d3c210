#pragma once

// The stages by their definitions, in double and slowly. They share no code with the product.

#include <string>

#include "tests/support/arrays.hpp"

namespace refocal::test::reference {

struct Convolution {
  Array kernel;
  std::string shape = "same";
  std::string boundary = "zero";
  bool correlate = false;
  /// Default: the last ones.
  std::vector<std::size_t> axes;
};

Array convolve(const Array& input, Convolution options);

/// Unscaled. The sign is the exponent's.
Array fourier(Array input, std::size_t axis, int sign);

struct AngularSpectrum {
  double wavelength = 0;
  double dy = 0;
  double dx = 0;
  std::vector<double> distances;
  /// Whether the result has an axis of distances.
  bool stack = false;
  std::string pad = "none";
  double index = 1;
};

Array focus(const Array& input, const AngularSpectrum& options);

}  // namespace refocal::test::reference
