#pragma once

// The path L of a first arrival obeys the eikonal equation |grad L| = n. It has a kink at the source, which differences
// would smear, so the unknown is the excess u over the straight path in the source's own index:
//   L = n0 distance + u
// u is 0 in a uniform medium, on any grid. It is found by fast sweeping: Gauss-Seidel steps with upwind differences of
// second order, from each corner of the grid in turn, until nothing changes. They start from infinity, because values
// that are too low would hold each other down.

#include <limits>

#include "stages/focus/backproject/delays/rays.hpp"
#include "stages/focus/backproject/geometry/element.hpp"
#include "stages/focus/backproject/geometry/node_grid.hpp"

namespace refocal {

class Executor;
class Stream;

namespace backproject {

/// The index at every node.
template <class Real>
struct IndexMap {
  NodeGrid<Real> grid;
  const Real* indices;

  /// Returns n0, which for a plane wave is the index at the origin.
  [[nodiscard]] REFOCAL_HD Real index_at_source(const Wavefront<Real>& from) const {
    return grid.interpolate(indices, from.is_plane ? Vector<Real>{} : from.centre);
  }
};

template <class Real>
struct MappedRays {
  IndexMap<Real> map;
  /// u, with the shape (elements, nodes).
  const Real* excess;

  [[nodiscard]] REFOCAL_HD Real path(Index element, const Wavefront<Real>& from, Vector<Real> to) const {
    return map.index_at_source(from) * from.distance(to) +
           map.grid.interpolate(excess + element * map.grid.nodes(), to);
  }
};

/// The arguments of one launch, which finds u for some elements.
template <class Real>
struct EikonalCall {
  IndexMap<Real> map;
  const Element<Real>* elements;
  Index count;
  bool is_plane;
  /// A smaller change than this asks for no further sweep.
  Real tolerance;
  Real* excess;
};

/// Solves for one element. A back end visits the nodes, and any order that puts a node after its neighbours towards the
/// sweep's corner gives the same result.
template <class Real>
class Eikonal {
 public:
  using Node = typename NodeGrid<Real>::Node;

  REFOCAL_HD Eikonal(const EikonalCall<Real>& call, Index element)
      : grid_(call.map.grid),
        indices_(call.map.indices),
        from_{call.elements[element].centre, call.is_plane},
        source_index_(call.map.index_at_source(from_)),
        tolerance_(call.tolerance),
        excess_(call.excess + element * grid_.nodes()) {}

  /// `sweep(corner, visit)` must call visit(node) for every node, and return whether any call returned true. Bit a of
  /// `corner` is set if the sweep runs backwards along axis a.
  template <class Sweep>
  REFOCAL_HD void solve(const Sweep& sweep) const {
    // A round follows a ray through a whole turn. The limit stops nodes that go back and forth between two stencils.
    constexpr int kMaxRounds = 12;
    int varying = 0;
    int corners = 1;
    for (int axis = 0; axis < 3; ++axis) {
      varying |= grid_.counts[axis] > 1 ? 1 << axis : 0;
      corners *= grid_.counts[axis] > 1 ? 2 : 1;
    }
    sweep(0, [&](Node node) { return start(node); });
    // The update of `corner` steps through the subsets of `varying`.
    for (int done = 0, quiet = 0, corner = 0; quiet < corners && done < kMaxRounds * corners;
         ++done, corner = (corner - varying) & varying)
      quiet = sweep(corner, [&](Node node) { return update(node); }) ? 0 : quiet + 1;
  }

 private:
  static constexpr Real kUnreached = std::numeric_limits<Real>::infinity();

  /// Along one axis, the path's upwind derivative is (u - base) / step.
  struct Difference {
    Real base;
    Real step;
  };

  /// The nodes of the source's cell, or those that a plane wave starts on, are not solved for.
  [[nodiscard]] REFOCAL_HD bool is_at_source(Vector<Real> position) const {
    if (from_.is_plane) return position.z < Real{0.51} * grid_.step[2];
    // The slack keeps rounding from deciding about the neighbours of a source that lies on a node.
    const Vector<Real> offset = (position - from_.centre) * Real{0.99};
    return std::abs(offset.y) < grid_.step[0] && std::abs(offset.x) < grid_.step[1] &&
           std::abs(offset.z) < grid_.step[2];
  }

  [[nodiscard]] REFOCAL_HD bool start(Node node) const {
    const Vector<Real> position = grid_.position(node);
    const int at = grid_.offset(node);
    const Real near = from_.is_plane ? 0 : from_.distance(position) * (indices_[at] - source_index_) / 2;
    excess_[at] = is_at_source(position) ? near : kUnreached;
    return false;
  }

  /// `rise` is the straight path's derivative along the axis.
  [[nodiscard]] REFOCAL_HD Difference upwind(const Real* here, int place, int axis, Real rise) const {
    const Real step = grid_.step[axis];
    const Index stride = grid_.stride(axis);
    const Real behind = place > 0 ? here[-stride] - step * rise : kUnreached;
    const Real ahead = place + 1 < grid_.counts[axis] ? here[stride] + step * rise : kUnreached;
    const int side = behind <= ahead ? -1 : 1;
    if (const int further = place + 2 * side; further >= 0 && further < grid_.counts[axis]) {
      const Real near = here[side * stride];
      const Real far = here[2 * side * stride];
      const Real gain = static_cast<Real>(side) * step * rise;
      // The wave must have passed the further node first.
      if (far + gain <= near && near < kUnreached) return {near + (near - far + 2 * gain) / 3, step * 2 / 3};
    }
    return {std::min(behind, ahead), step};
  }

  /// Solves: sum over the axes of max((u - base) / step, 0)^2 = square.
  REFOCAL_HD static Real godunov(std::array<Difference, 3> axes, Real square) {
    const auto order = [](Difference& a, Difference& b) {
      const Difference first = a;
      if (b.base < a.base) a = b, b = first;
    };
    order(axes[0], axes[1]);
    order(axes[1], axes[2]);
    order(axes[0], axes[1]);
    Real result = kUnreached;
    Real weights = 0;
    Real sum = 0;
    for (const Difference& axis : axes) {
      if (!(axis.base < result)) break;
      const Real weight = 1 / (axis.step * axis.step);
      const Real later = axis.base - axes[0].base;
      weights += weight;
      sum += weight * later;
      square -= weight * later * later;
      const Real mean = sum / weights;
      result = axes[0].base + mean + std::sqrt(std::max(mean * mean + square / weights, Real{0}));
    }
    return result;
  }

  [[nodiscard]] REFOCAL_HD bool update(Node node) const {
    const Vector<Real> position = grid_.position(node);
    if (is_at_source(position)) return false;
    const int at = grid_.offset(node);
    const std::array<Real, 3> rises = NodeGrid<Real>::by_axis(from_.heading(position) * source_index_);
    Real square = indices_[at] * indices_[at];
    std::array<Difference, 3> axes{};
    for (int axis = 0; axis < 3; ++axis) {
      // A plane wave that enters through a side of the grid keeps its derivative across that side.
      const bool enters =
          from_.is_plane && rises[axis] != 0 && node[axis] == (rises[axis] > 0 ? 0 : grid_.counts[axis] - 1);
      if (enters) square -= rises[axis] * rises[axis];
      axes[axis] = enters ? Difference{kUnreached, 1} : upwind(excess_ + at, node[axis], axis, rises[axis]);
    }
    const Real before = excess_[at];
    const Real found = godunov(axes, square);
    if (!(found < kUnreached)) return false;
    excess_[at] = found;
    return std::abs(found - before) > tolerance_;
  }

  NodeGrid<Real> grid_;
  const Real* indices_;
  Wavefront<Real> from_;
  Real source_index_;
  Real tolerance_;
  Real* excess_;
};

}  // namespace backproject
}  // namespace refocal
