#pragma once

namespace refocal::backproject {

/// What lies between an element and a pixel. The graph holds it as a complex number.
template <class Real>
struct alignas(2 * sizeof(Real)) TableEntry {
  /// The time multiplied by the reference speed, or NaN if the element does not see the pixel.
  Real path;
  Real gain;
};

}  // namespace refocal::backproject
