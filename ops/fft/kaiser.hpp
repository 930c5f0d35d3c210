#pragma once

#include <limits>

namespace refocal {

/// Computes I0(beta * sqrt(1 - x^2)) for |x| up to 1, which is Kaiser's window but for its scale. The series is
/// I0(z) = sum over k of (z^2 / 4)^k / k!^2.
inline double kaiser_bell(double beta, double x) {
  const double quarter_square = beta * beta * (1 - x * x) / 4;
  double sum = 1;
  double term = 1;
  for (int k = 1; term > sum * std::numeric_limits<double>::epsilon(); ++k) {
    term *= quarter_square / (k * k);
    sum += term;
  }
  return sum;
}

}  // namespace refocal
