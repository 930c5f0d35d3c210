#pragma once

#include "stages/focus/backproject/delays/surface_rays.hpp"
#include "stages/focus/backproject/geometry/bounds.hpp"

namespace refocal::backproject {

/// A surface as SurfaceRays searches it.
struct PatchTree {
  std::vector<Patch<double>> patches;
  double half_x = 0;
  double half_y = 0;
};

/// The tree covers the surface's own samples and these ranges, where the surface goes on level. A profile covers only
/// the range of y.
PatchTree make_patch_tree(const Surface& surface, Span y, Span x);

}  // namespace refocal::backproject
