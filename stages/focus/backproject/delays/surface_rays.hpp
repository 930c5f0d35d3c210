#pragma once

// A ray from e that crosses the surface at s on its way to p has the path
//   f(s) = n_e |s - e| + n_p |p - s|
// A curved surface can have several local minima, so the least is found by branch and bound over a tree of patches.
// f is convex in space, so its tangent plane at a patch's middle bounds it from below on all of that patch. The bound's
// error falls with the square of the patch's size, which leaves few patches to open at each level.

#include <algorithm>
#include <array>
#include <limits>

#include "stages/focus/backproject/delays/rays.hpp"

namespace refocal::backproject {

/// A rectangle of the surface. At the offset (dx, dy) from `middle` its depth is within `roughness` of
///   middle.z + slope_x dx + slope_y dy + twist dx dy
template <class Real>
struct Patch {
  Vector<Real> middle;
  Real slope_x = 0;
  Real slope_y = 0;
  Real twist = 0;
  Real roughness = 0;
  /// The number of the first of its two parts, or 0 for a cell between four samples, whose formula is exact.
  Real parts = 0;
  /// The parts meet at y = `border` if this is 1, and at x = `border` if it is 0.
  Real is_cut_in_y = 0;
  Real border = 0;

  [[nodiscard]] REFOCAL_HD Real depth(Real x, Real y) const {
    return middle.z + (slope_x + twist * (y - middle.y)) * (x - middle.x) + slope_y * (y - middle.y);
  }
};

template <class Real>
struct SurfaceRays {
  /// The first patch is the whole surface, and reaches this far from its middle.
  const Patch<Real>* patches;
  Real half_x;
  Real half_y;
  /// The index below the surface. That above it is 1.
  Real index;
  /// A path may be too long by this much.
  Real tolerance;

  [[nodiscard]] REFOCAL_HD Real path(Index /*element*/, const Wavefront<Real>& from, Vector<Real> to) const {
    const bool starts_below = !from.is_plane && is_below(from.centre);
    const Real first_index = starts_below ? index : 1;
    if (is_below(to) == starts_below) return first_index * from.distance(to);
    const Best best = search({from, to, first_index, starts_below ? 1 : index});
    // Past its critical angle a plane wave has no ray, and the search runs to an end of the surface.
    const Real slack = (to - best.place).length() / 20;
    const Vector<Real> offset = best.place - patches->middle;
    const bool is_at_end = (from.centre.x != 0 && std::abs(offset.x) > half_x - slack) ||
                           (from.centre.y != 0 && std::abs(offset.y) > half_y - slack);
    return from.is_plane && is_at_end ? std::numeric_limits<Real>::quiet_NaN() : best.length;
  }

 private:
  /// With this many boxes put off, the present one is too small to matter.
  static constexpr int kMaxPending = 32;

  struct Crossing {
    Wavefront<Real> from;
    Vector<Real> to;
    Real first_index;
    Real second_index;
  };

  struct Best {
    Real length;
    Vector<Real> place;
  };

  /// A part of a patch, with a lower bound on the paths through it.
  struct Box {
    int patch;
    Real x;
    Real y;
    Real half_x;
    Real half_y;
    Real bound;
  };

  [[nodiscard]] REFOCAL_HD bool is_below(Vector<Real> point) const {
    const Patch<Real>* patch = patches;
    while (patch->parts != 0)
      patch =
          patches + static_cast<int>(patch->parts) + ((patch->is_cut_in_y != 0 ? point.y : point.x) > patch->border);
    return point.z > patch->depth(point.x, point.y);
  }

  /// Sets the box's bound, and lowers `best` if the box's middle lies on the surface.
  REFOCAL_HD void assess(const Crossing& ray, Box& box, Best& best) const {
    const Patch<Real>& patch = patches[box.patch];
    const Vector<Real> middle{box.x, box.y, patch.depth(box.x, box.y)};
    const Real length = ray.first_index * ray.from.distance(middle) + ray.second_index * (middle - ray.to).length();
    const Vector<Real> gradient =
        ray.from.heading(middle) * ray.first_index + (middle - ray.to).unit() * ray.second_index;
    const Real along_x = gradient.x + gradient.z * (patch.slope_x + patch.twist * (box.y - patch.middle.y));
    const Real along_y = gradient.y + gradient.z * (patch.slope_y + patch.twist * (box.x - patch.middle.x));
    const Real off_plane = patch.roughness + std::abs(patch.twist) * box.half_x * box.half_y;
    box.bound =
        length - (std::abs(along_x) * box.half_x + std::abs(along_y) * box.half_y + std::abs(gradient.z) * off_plane);
    if (patch.parts == 0 && length < best.length) best = {length, middle};
  }

  /// Cuts a box where its patch is cut. A box within a cell, or one that is far longer the other way, is halved. A part
  /// that would be empty has a negative size.
  [[nodiscard]] REFOCAL_HD std::array<Box, 2> split(const Box& box) const {
    const Patch<Real>& patch = patches[box.patch];
    bool in_y = patch.is_cut_in_y != 0;
    const bool halves = patch.parts == 0 || (in_y ? box.half_x > 2 * box.half_y : box.half_y > 2 * box.half_x);
    if (halves) in_y = box.half_y > box.half_x;
    const Real middle = in_y ? box.y : box.x;
    const Real half = in_y ? box.half_y : box.half_x;
    const Real cut = halves ? 0 : patch.border - middle;
    const auto part = [&](int number, Real low, Real high) {
      Box result = box;
      if (!halves) result.patch = static_cast<int>(patch.parts) + number;
      (in_y ? result.y : result.x) = middle + (low + high) / 2;
      (in_y ? result.half_y : result.half_x) = (high - low) / 2;
      return result;
    };
    return {part(0, -half, std::min(cut, half)), part(1, std::max(cut, -half), half)};
  }

  [[nodiscard]] REFOCAL_HD Best search(const Crossing& ray) const {
    constexpr Real kEndless = std::numeric_limits<Real>::infinity();
    Best best{kEndless, {}};
    std::array<Box, kMaxPending> pending;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    int waiting = 0;
    Box box{0, patches->middle.x, patches->middle.y, half_x, half_y, 0};
    assess(ray, box, best);
    while (true) {
      while (!(box.bound < best.length - tolerance)) {
        if (waiting == 0) return best;
        box = pending[--waiting];
      }
      std::array<Box, 2> parts = split(box);
      for (Box& part : parts) {
        part.bound = kEndless;
        if (part.half_x >= 0 && part.half_y >= 0) assess(ray, part, best);
      }
      const bool is_first_better = parts[0].bound <= parts[1].bound;
      box = is_first_better ? parts[0] : parts[1];
      const Box other = is_first_better ? parts[1] : parts[0];
      if (other.bound < best.length - tolerance && waiting < kMaxPending) pending[waiting++] = other;
    }
  }
};

}  // namespace refocal::backproject
