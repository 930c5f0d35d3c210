#include "stages/resample/filters.hpp"

#include "ops/fft/kaiser.hpp"

namespace refocal {

std::vector<double> PolyphaseFilter::weights() const {
  constexpr double kBeta = 5;
  const Index between_zeros = std::max(up, down);
  std::vector<double> rows(up * taps());
  double sum = 0;
  for (Index phase = 0; phase < up; ++phase) {
    for (Index k = 0; k < taps(); ++k) {
      const Index distance = (offset() + k) * up - phase;
      if (std::abs(distance) > half_width() || (distance != 0 && distance % between_zeros == 0)) continue;
      const double angle = std::numbers::pi * static_cast<double>(distance) / static_cast<double>(between_zeros);
      const double bell = kaiser_bell(kBeta, static_cast<double>(distance) / static_cast<double>(half_width()));
      sum += rows[phase * taps() + k] = (distance == 0 ? 1 : std::sin(angle) / angle) * bell;
    }
  }
  for (double& weight : rows) weight *= static_cast<double>(up) / sum;
  return rows;
}

}  // namespace refocal
