#pragma once

#include "pipeline/options/arrays.hpp"
#include "stages/focus/backproject/geometry/vector.hpp"

namespace refocal::backproject {

/// An array of points or directions.
struct Positions {
  Shape shape;
  std::vector<Point> points;
};

/// The keys of `{ x, y, z }`.
const OptionTable& position_keys();

/// Reads an array with an axis of 3 for x, y and z, or a table of those. It throws InputError.
Positions read_positions(const Value& value, ArrayLoader& loader, std::vector<std::string>& warnings);

/// Throws InputError for a coordinate so large that its square would overflow in single precision.
void refuse_distant(const Value& value, const HostArray& array);

/// Whether sources and receivers are elements of one array.
bool is_matrix_capture(const std::vector<Point>& sources, const std::vector<Point>& receivers);

/// For each of `points`, the index of the nearest in `list`.
std::vector<std::size_t> nearest_of(const std::vector<Point>& list, const std::vector<Point>& points);

}  // namespace refocal::backproject
