#pragma once

// A ray that crosses the heights h of layers with the indices n, and moves r sideways, has the path
//   L = p r + sum of h sqrt(n^2 - p^2)
// where p = n sin(angle) is the same in all of them, by Snell's law. L is stationary in p, so a rough p is enough.

#include <algorithm>
#include <limits>

#include "stages/focus/backproject/delays/rays.hpp"

namespace refocal::backproject {

template <class Real>
struct Layer {
  Real top;
  Real bottom;
  Real index;

  /// The height of its part between two depths.
  [[nodiscard]] REFOCAL_HD Real height(Real shallow, Real deep) const {
    return std::max(std::min(deep, bottom) - std::max(shallow, top), Real{0});
  }
};

template <class Real>
struct LayeredRays {
  const Layer<Real>* layers;
  int count;
  /// A path may be wrong by about this much.
  Real tolerance;

  [[nodiscard]] REFOCAL_HD Real path(Index /*element*/, const Wavefront<Real>& from, Vector<Real> to) const {
    if (from.is_plane) return plane_path(from.centre, to);
    const Real shallow = std::min(from.centre.z, to.z);
    const Real deep = std::max(from.centre.z, to.z);
    int first = 0;
    while (layers[first].bottom < shallow) ++first;
    int last = first;
    while (layers[last].bottom < deep) ++last;
    const Vector<Real> offset = to - from.centre;
    if (first == last) return layers[first].index * offset.length();
    return refracted_path(first, last, shallow, deep, std::sqrt(offset.x * offset.x + offset.y * offset.y));
  }

 private:
  static constexpr int kMaxSteps = 40;

  /// Past the critical angle, no wave goes on and the path is NaN.
  [[nodiscard]] REFOCAL_HD Real plane_path(Vector<Real> way, Vector<Real> to) const {
    Real length = way.x * to.x + way.y * to.y + way.z * std::min(to.z, layers[0].bottom);
    for (int i = 1; i < count && layers[i].top < to.z; ++i) {
      const Layer<Real>& layer = layers[i];
      length += layer.height(layer.top, to.z) * std::sqrt(layer.index * layer.index - way.x * way.x - way.y * way.y);
    }
    return length;
  }

  /// With t the tangent of the ray's angle in the fastest layer, and k that layer's index over another's,
  ///   r(t) = sum of h k t / sqrt(1 + (1 - k^2) t^2)
  /// That rises and is concave, so Newton's method from t = 0 never overshoots.
  [[nodiscard]] REFOCAL_HD Real refracted_path(int first, int last, Real shallow, Real deep, Real aside) const {
    // A steeper ray would overflow, and would take the same time to within rounding.
    constexpr Real kMaxTangent = 1e8;
    Real fastest = layers[first].index;
    for (int i = first + 1; i <= last; ++i) fastest = std::min(fastest, layers[i].index);
    Real tangent = 0;
    for (int step = 1;; ++step) {
      Real reached = 0;
      Real slope = 0;
      Real vertical = 0;
      for (int i = first; i <= last; ++i) {
        const Real height = layers[i].height(shallow, deep);
        const Real ratio = fastest / layers[i].index;
        const Real stretch = std::sqrt(1 + (1 - ratio * ratio) * tangent * tangent);
        const Real share = height * ratio / stretch;
        reached += share * tangent;
        slope += share / (stretch * stretch);
        vertical += height * layers[i].index * stretch;
      }
      const Real cosine = 1 / std::sqrt(1 + tangent * tangent);
      const Real miss = aside - reached;
      const Real change = std::min(miss / slope, kMaxTangent - tangent);
      // The path would still grow by about miss dp.
      if (miss * fastest * change * cosine * cosine * cosine <= tolerance / 16 || step == kMaxSteps)
        return (fastest * tangent * aside + vertical) * cosine;
      tangent += change;
    }
  }
};

}  // namespace refocal::backproject
