#pragma once

// Every wave path but the straight one goes through tables, with an entry for each distinct element and each pixel.
// The sum reads those, and knows no medium.

#include "pipeline/graph_builder.hpp"
#include "stages/focus/backproject/geometry/geometry.hpp"

namespace refocal::backproject {

/// A leg's array of TableEntry (elements..., image...), and each trace's element in it.
struct LegTable {
  ArrayId array = 0;
  std::vector<Index> rows;
};

/// How finely paths are found.
struct Accuracy {
  Scalar precision;
  /// The shortest, in metres at the reference speed.
  double wavelength;
};

/// Whether the sum cannot follow these rays and apertures by itself.
bool needs_tables(const Geometry& geometry);

/// Returns a table for each of Geometry::legs. Both have the same array if they have the same elements. It throws
/// InputError.
std::vector<LegTable> add_tables(const Options& options, const Geometry& geometry, const Image& image,
                                 Accuracy accuracy, GraphBuilder& builder);

}  // namespace refocal::backproject
