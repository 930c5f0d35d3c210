#pragma once

#include <array>

#include "pipeline/options/arrays.hpp"
#include "stages/focus/backproject/trace.hpp"

namespace refocal::backproject {

/// Where the traces were sent and received.
struct Geometry {
  /// The input's axes that are summed, which come just before its last.
  Shape shape;
  std::vector<Trace> traces;
  Sending sending = Sending::from_receiver;
  double speed = 0;
  /// The f-numbers of the receivers, and of separate point sources. 0 means no limit.
  double f_number = 0;
  double tx_f_number = 0;
  /// There is one weight for each trace, or none at all.
  std::vector<Number> weights;
};

/// Where the image is wanted: a list of points, or else a grid.
struct Image {
  /// The result's axes after the batch's.
  Shape shape;
  std::vector<Point> points;
  /// The grid's y, x and z. One without an axis is a single number, which the result has no axis for.
  std::array<HostArray, 3> grid;

  [[nodiscard]] Index count() const { return element_count(shape); }
  [[nodiscard]] Point at(Index index) const;
  /// All the values that y, x or z takes.
  [[nodiscard]] std::vector<double> coordinates(std::size_t axis) const;
};

inline constexpr std::array<const char*, 3> kGridKeys{"y", "x", "z"};

/// Both functions throw InputError for bad options. read_geometry also does if the arrays do not fit `input`.
Geometry read_geometry(const Options& options, ArrayLoader& loader, const Shape& input,
                       std::vector<std::string>& warnings);
Image read_image(const Options& options, ArrayLoader& loader, std::vector<std::string>& warnings);

}  // namespace refocal::backproject
