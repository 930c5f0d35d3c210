#pragma once

// A plane's padding multiplies the work once for each axis. But within one layer kz^2 = (k^2 - ky^2) - kx^2, so a
// migration along y and then one along x give the same image. In such a two-pass migration the two paddings only add.

#include "stages/focus/stolt/migration.hpp"

namespace refocal::stolt {

/// One migration, from traces to depths.
struct Sweep {
  Scan scan;
  /// The extents of the lateral axes that it takes, which come just before the last.
  Shape traces;
  /// The sizes of their transforms. An axis with a size of 1 is not transformed.
  Shape padded;
};

/// Neighbouring depths of the image, and the one or two sweeps that make them.
struct Slab {
  std::vector<Sweep> sweeps;
  /// The scan is widened along x for the sweeps, by this many traces at its start. They hold the waves that have moved
  /// out of it in the layers above.
  Index border = 0;
};

/// Finds the least work that lets no echo wrap round. The slabs are in the order of the scan's depths.
std::vector<Slab> plan_slabs(const Scan& scan, const Shape& traces);

/// Counts the wavenumbers that are evaluated.
double work_of(std::span<const Slab> slabs);

}  // namespace refocal::stolt
