#include "stages/focus/backproject/geometry/positions.hpp"

#include <algorithm>
#include <map>
#include <numbers>

#include "engine/core/text.hpp"
#include "engine/graph/graph.hpp"

namespace refocal::backproject {
namespace {

/// A number stands for all the points, and a key that is left out for 0.
Positions from_table(const Value& value, ArrayLoader& loader) {
  const Options keys(value, position_keys(), value.key);
  Positions positions{{}, {Point{}}};
  for (const auto& [key, member] : {std::pair{"x", &Point::x}, {"y", &Point::y}, {"z", &Point::z}}) {
    const Value* const given = keys.find(key);
    if (given == nullptr) continue;
    const HostArray array = as_real_array(*given, loader);
    refuse_distant(*given, array);
    const std::size_t count = array.values.size();
    if (count > 1 && positions.points.size() == 1) positions = {array.shape, std::vector(count, positions.points[0])};
    // One vector may have been saved as a row, and another as a column.
    const auto is_vector = [&](const Shape& shape) { return contains(shape, static_cast<Index>(count)); };
    if (count > 1 && array.shape != positions.shape &&
        !(count == positions.points.size() && is_vector(array.shape) && is_vector(positions.shape))) {
      given->fail(text("{}.{} is {}, but an earlier coordinate is {}; give each the same shape, or one number",
                       value.key, key, value.origin.show(array.shape), value.origin.show(positions.shape)));
    }
    for (std::size_t i = 0; Point & point : positions.points) point.*member = array.values[i++ % count].real();
  }
  return positions;
}

/// A direction that no array follows, so that few elements lie level along it.
double along(Point point) { return dot(point, {1 / std::numbers::phi, 1 / std::numbers::e, std::numbers::ln2}); }

std::vector<Point> distinct_in_order(std::vector<Point> points) {
  std::ranges::sort(points, {}, along);
  const auto repeats = std::ranges::unique(points, [](Point a, Point b) { return (a - b).length() == 0; });
  points.erase(repeats.begin(), repeats.end());
  return points;
}

}  // namespace

const OptionTable& position_keys() {
  static const OptionTable table = [] {
    OptionTable keys;
    for (const char* const name : {"x", "y", "z"})
      keys.push_back({.name = name, .kind = Option::Kind::array, .help = "in metres", .keys = range_keys()});
    return keys;
  }();
  return table;
}

void refuse_distant(const Value& value, const HostArray& array) {
  constexpr double kFurthest = 1e15;
  for (const Number number : array.values) {
    if (std::abs(number.real()) > kFurthest)
      value.fail(text("{} has {:g}, which is beyond {:g}", value.key, number.real(), kFurthest));
  }
}

Positions read_positions(const Value& value, ArrayLoader& loader, std::vector<std::string>& warnings) {
  if (value.kind == Value::Kind::table) return from_table(value, loader);
  const HostArray array = as_real_array(value, loader);
  refuse_distant(value, array);
  const Shape& shape = array.shape;
  if (shape.empty() || (shape.back() != 3 && shape.front() != 3)) {
    value.fail(text("{} must have an axis of 3 for x, y and z, but is {}", value.key, value.origin.show(shape)));
  }
  // x, y and z lie along the last axis; or along the first, as they do in MATLAB's N-by-3.
  const bool interleaved = shape.back() == 3;
  if (value.origin.column_major && shape.size() > 1 && shape.front() == shape.back()) {
    warnings.push_back(text("{} is {}, and is read as one position a column", value.key, value.origin.show(shape)));
  }
  Positions positions{interleaved ? Shape(shape.begin(), shape.end() - 1) : Shape(shape.begin() + 1, shape.end())};
  const Index count = element_count(positions.shape);
  for (Index i = 0; i < count; ++i) {
    const auto part = [&](Index axis) { return array.values[interleaved ? 3 * i + axis : axis * count + i].real(); };
    positions.points.push_back({part(0), part(1), part(2)});
  }
  return positions;
}

// In a part of an array's matrix some elements only send or only receive, so it is enough that half of the fewer kind
// do both. One list may have been stored in single precision.
bool is_matrix_capture(const std::vector<Point>& sources, const std::vector<Point>& receivers) {
  std::vector<Point> fewer = distinct_in_order(sources);
  std::vector<Point> more = distinct_in_order(receivers);
  if (fewer.size() > more.size()) std::swap(fewer, more);
  double size = 0;
  for (const Point element : more) size = std::max(size, element.length());
  const double slack = 2 * std::numeric_limits<float>::epsilon() * size;
  const Index shared = std::ranges::count_if(fewer, [&](Point element) {
    return std::any_of(std::ranges::lower_bound(more, along(element) - slack, {}, along),
                       std::ranges::upper_bound(more, along(element) + slack, {}, along),
                       [&](Point other) { return (other - element).length() <= slack; });
  });
  return 2 * shared >= std::ssize(fewer);
}

std::vector<std::size_t> nearest_of(const std::vector<Point>& list, const std::vector<Point>& points) {
  // Positions that are given for each trace repeat, so each distinct one is compared once.
  std::map<double, std::size_t> distinct;
  for (std::size_t i = 0; i < list.size(); ++i) distinct.emplace(along(list[i]), i);
  std::map<double, std::size_t> found;
  std::vector<std::size_t> indices;
  for (const Point point : points) {
    const auto [entry, is_new] = found.try_emplace(along(point));
    const auto distance = [&](const auto& candidate) { return (list[candidate.second] - point).length(); };
    if (is_new) entry->second = std::ranges::min_element(distinct, {}, distance)->second;
    indices.push_back(entry->second);
  }
  return indices;
}

}  // namespace refocal::backproject
