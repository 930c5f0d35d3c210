#pragma once

#include <functional>

#include "engine/graph/step.hpp"
#include "stages/focus/backproject/delays/table_kernels.hpp"
#include "stages/focus/backproject/geometry/element.hpp"
#include "stages/focus/backproject/geometry/image.hpp"

namespace refocal::backproject {

/// Describes a step that fills a table (elements..., image...). Its last two inputs are the elements' records and the
/// pixels' positions, if it `has_positions`.
struct TableSpec {
  std::string name;
  Shape elements;
  Shape image;
  Scalar precision;
  Aperture<double> aperture;
  bool has_positions = true;
  /// How it uses the inputs before those.
  std::vector<std::vector<AxisUse>> own_inputs;
  /// The multiply-adds for an entry.
  double work = 1;
};

/// Enqueues the kernel for a chunk, in each precision.
struct TableFiller {
  template <class Real>
  using Function = std::function<void(Stream&, const Launch&, Index rows, const TableChunk<Real>&)>;

  /// `fill` is generic in the precision.
  template <class Fill>
  static TableFiller of(const Fill& fill) {
    return {{fill, fill}};
  }

  std::tuple<Function<float>, Function<double>> functions;
};

std::shared_ptr<const Step> make_table(const TableSpec& spec, TableFiller filler);

/// Takes the vectors y, x and z of a grid, and gives its points (image..., 3).
std::shared_ptr<const Step> make_grid_points(const Image& image, Scalar precision);

}  // namespace refocal::backproject
