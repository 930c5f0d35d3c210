#include "stages/clutter/polynomials.hpp"

#include <cmath>
#include <numeric>
#include <span>

namespace refocal::clutter {

// Each is the one before times the time, less its parts along all earlier ones. Plain powers and the three-term
// recurrence both lose their orthogonality at high orders.
std::vector<double> orthonormal_polynomials(Index count, Index frames) {
  std::vector<double> basis(count * frames, 1);
  const auto row = [&](Index order) { return std::span(basis).subspan(order * frames, frames); };
  const auto dot = [&](Index a, Index b) {
    return std::inner_product(row(a).begin(), row(a).end(), row(b).begin(), 0.0);
  };
  for (Index order = 0; order < count; ++order) {
    const std::span<double> next = row(order);
    for (Index n = 0; order > 0 && n < frames; ++n)
      next[n] = row(order - 1)[n] * static_cast<double>(2 * n + 1 - frames);
    for (Index earlier = 0; earlier < order; ++earlier) {
      const double part = dot(order, earlier);
      for (Index n = 0; n < frames; ++n) next[n] -= part * row(earlier)[n];
    }
    const double norm = std::sqrt(dot(order, order));
    for (double& value : next) value /= norm;
  }
  return basis;
}

}  // namespace refocal::clutter
