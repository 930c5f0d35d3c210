#pragma once

#include <limits>

#include "engine/backends/columns.hpp"
#include "stages/focus/backproject/delays/rays.hpp"
#include "stages/focus/backproject/delays/table_entry.hpp"
#include "stages/focus/backproject/geometry/element.hpp"

namespace refocal::backproject {

/// A chunk of a table (elements, pixels). Where the user gives times and no aperture, it has no positions.
template <class Real>
struct TableChunk {
  const Element<Real>* elements;
  const Vector<Real>* pixels;
  Index width;
  Aperture<Real> aperture;
  TableEntry<Real>* entries;
};

/// A focused beam reaches its focus F, and then p after the path s L(F, p). With a and rho the offsets of p from F
/// along the beam and across it, q = min(|a| / rho, 1) and w = q^2 (3 - 2 q),
///   s = w sign(a) + (1 - w) a / |p - F|
template <class Real>
REFOCAL_HD Real side_of_focus(Vector<Real> offset, Vector<Real> axis) {
  const Real ahead = dot(offset, axis);
  const Real aside = cross(offset, axis).length();
  const Real sign = ahead < 0 ? -1 : 1;
  if (std::abs(ahead) >= aside) return sign;
  const Real q = std::abs(ahead) / aside;
  const Real weight = q * q * (3 - 2 * q);
  return weight * sign + (1 - weight) * ahead / offset.length();
}

/// Fills a table from a model of rays. A row is an element.
template <class Real, class Rays>
struct TraceRaysKernel {
  TableChunk<Real> table;
  Wave wave;
  Rays rays;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Element<Real> element = table.elements[row];
    const Wavefront<Real> from{element.centre, wave == Wave::plane};
    const Real to_focus = wave == Wave::focused ? rays.path(row, from, element.start) : 0;
    for (const Index column : columns) {
      const Vector<Real> point = table.pixels[column];
      TableEntry<Real> entry{std::numeric_limits<Real>::quiet_NaN(), 0};
      if (const Real gain = table.aperture.gain(element, point); gain >= 0) {
        const Real side = wave == Wave::focused ? side_of_focus(point - element.centre, element.normal) : 1;
        entry = {to_focus + side * rays.path(row, from, point), gain};
      }
      table.entries[row * table.width + column] = entry;
    }
  }
};

/// Fills a table from the user's times.
template <class Real>
struct CopyTimesKernel {
  TableChunk<Real> table;
  const Real* times;
  Real speed;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    columns.fill(table.entries + row * table.width, [&](Index column) {
      const Real gain = table.elements != nullptr ? table.aperture.gain(table.elements[row], table.pixels[column]) : 1;
      const Real path = speed * times[row * table.width + column];
      return TableEntry<Real>{gain >= 0 ? path : std::numeric_limits<Real>::quiet_NaN(), gain};
    });
  }
};

/// Lists a grid's points. A row is a y and an x, and a column a z.
template <class Real>
struct GridPointsKernel {
  const Real* y;
  const Real* x;
  const Real* z;
  Index width;
  Index depth;
  Vector<Real>* points;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    for (const Index column : columns) points[row * depth + column] = {x[row % width], y[row / width], z[column]};
  }
};

}  // namespace refocal::backproject
