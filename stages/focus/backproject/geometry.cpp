#include "stages/focus/backproject/geometry.hpp"

#include <algorithm>
#include <numbers>

#include "engine/core/text.hpp"
#include "stages/focus/backproject/trace_shapes.hpp"

namespace refocal::backproject {
namespace {

/// This limit is far beyond any scene, and low enough that squares stay finite in single precision.
constexpr double kFurthest = 1e15;

void refuse_distant(const Value& value, const HostArray& array) {
  for (const Number number : array.values) {
    if (std::abs(number.real()) > kFurthest)
      value.fail(text("{} has {:g}, which is beyond {:g}", value.key, number.real(), kFurthest));
  }
}

struct Positions {
  Shape shape;
  std::vector<Point> points;
};

/// x, y and z lie along the last axis; or along the first, as they do in MATLAB's N-by-3.
Positions read_positions(const Value& value, ArrayLoader& loader, std::vector<std::string>& warnings) {
  const HostArray array = as_real_array(value, loader);
  refuse_distant(value, array);
  const Shape& shape = array.shape;
  if (shape.empty() || (shape.back() != 3 && shape.front() != 3)) {
    value.fail(text("{} must have an axis of 3 for x, y and z, but is {}", value.key, value.origin.show(shape)));
  }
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

void refuse_other_lengths(const Value& value, const std::vector<Point>& directions) {
  for (const Point direction : directions) {
    if (std::abs(direction.length() - 1) > 1e-3) {
      value.fail(text("{} must have length 1, but [{:g}, {:g}, {:g}] has {:g}", value.key, direction.x, direction.y,
                      direction.z, direction.length()));
    }
  }
}

/// A direction that no array follows, so that few elements lie level along it.
double along(Point point) { return dot(point, {1 / std::numbers::phi, 1 / std::numbers::e, std::numbers::ln2}); }

std::vector<Point> distinct_in_order(std::vector<Point> points) {
  std::ranges::sort(points, {}, along);
  const auto repeats = std::ranges::unique(points, [](Point a, Point b) { return (a - b).length() == 0; });
  points.erase(repeats.begin(), repeats.end());
  return points;
}

/// Whether sources and receivers are elements of one array. In a part of its matrix some elements only send or only
/// receive, so it is enough that half of the fewer kind do both. One list may have been stored in single precision.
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

double read_f_number(const Value& value) {
  if (value.number < 0) value.refuse("positive, or 0 for no limit");
  return value.number;
}

void limit_apertures(const Options& options, const Positions& tx, const Positions& rx, Geometry& geometry) {
  geometry.f_number = read_f_number(options["f_number"]);
  const Value* const given = options.find("tx_f_number");
  if (given == nullptr) {
    // A trace and its reciprocal must give the same image.
    if (geometry.sending == Sending::from_point && geometry.f_number > 0 && is_matrix_capture(tx.points, rx.points))
      geometry.tx_f_number = geometry.f_number;
    return;
  }
  const double f_number = read_f_number(*given);
  if (geometry.sending == Sending::from_receiver) {
    geometry.f_number = std::max(geometry.f_number, f_number);
  } else if (geometry.sending == Sending::from_point) {
    geometry.tx_f_number = f_number;
  } else if (f_number > 0) {
    given->fail("tx_f_number is for point sources, but tx_direction gives plane waves");
  }
}

}  // namespace

Geometry read_geometry(const Options& options, ArrayLoader& loader, const Shape& input,
                       std::vector<std::string>& warnings) {
  Geometry geometry{.speed = options["speed"].number};
  const Value* source = options.find("tx");
  if (source != nullptr) geometry.sending = Sending::from_point;
  if (const Value* const direction = options.find("tx_direction")) {
    if (source != nullptr) direction->fail("give tx for point sources or tx_direction for plane waves, not both");
    source = direction;
    geometry.sending = Sending::plane_wave;
  }
  const Positions rx = read_positions(options["rx"], loader, warnings);
  const Positions own_tx = source != nullptr ? read_positions(*source, loader, warnings) : Positions{};
  const Positions& tx = source != nullptr ? own_tx : rx;
  if (source != nullptr && geometry.sending == Sending::plane_wave) refuse_other_lengths(*source, tx.points);
  limit_apertures(options, tx, rx, geometry);
  const HostArray delays = as_real_array(options["tx_delay"], loader);
  const HostArray ranges = as_real_array(options["reference_range"], loader);
  const Value* const weighting = options.find("weights");
  const HostArray weights = weighting != nullptr ? as_array(*weighting, loader) : HostArray{};

  TraceShapes shapes;
  const std::size_t rx_entry = shapes.add(options["rx"], rx.shape);
  const std::size_t tx_entry = source != nullptr ? shapes.add(*source, tx.shape) : rx_entry;
  const std::size_t delay_entry = shapes.add(options["tx_delay"], delays.shape);
  const std::size_t range_entry = shapes.add(options["reference_range"], ranges.shape);
  const std::size_t weight_entry = weighting != nullptr ? shapes.add(*weighting, weights.shape) : rx_entry;
  geometry.shape = shapes.fit(input);
  shapes.warn_if_across(delay_entry, input, warnings);
  shapes.warn_if_across(range_entry, input, warnings);
  if (weighting != nullptr) shapes.warn_if_across(weight_entry, input, warnings);
  const StridedIndex of_rx = shapes.strided(rx_entry, geometry.shape);
  const StridedIndex of_tx = shapes.strided(tx_entry, geometry.shape);
  const StridedIndex of_delays = shapes.strided(delay_entry, geometry.shape);
  const StridedIndex of_ranges = shapes.strided(range_entry, geometry.shape);
  const StridedIndex of_weights = shapes.strided(weight_entry, geometry.shape);
  for (Index i = 0; i < of_rx.count(); ++i) {
    const double extra =
        geometry.speed * delays.values[of_delays.offset(i)].real() - 2 * ranges.values[of_ranges.offset(i)].real();
    geometry.traces.push_back({rx.points[of_rx.offset(i)], tx.points[of_tx.offset(i)], extra});
    if (weighting != nullptr) geometry.weights.push_back(weights.values[of_weights.offset(i)]);
  }
  if (geometry.traces.empty()) options.all().fail("there are no traces to sum");
  return geometry;
}

Image read_image(const Options& options, ArrayLoader& loader, std::vector<std::string>& warnings) {
  Image image;
  const Value* const points = options.find("points");
  for (std::size_t axis = 0; axis < kGridKeys.size(); ++axis) {
    const Value* const given = options.find(kGridKeys.at(axis));
    HostArray& coordinates = image.grid.at(axis) = given != nullptr ? as_vector(*given, loader) : HostArray{{}, {0}};
    if (given == nullptr) continue;
    if (points != nullptr) given->fail(text("give points or a grid, not both points and {}", given->key));
    refuse_distant(*given, coordinates);
    image.shape.insert(image.shape.end(), coordinates.shape.begin(), coordinates.shape.end());
  }
  if (points != nullptr) {
    Positions positions = read_positions(*points, loader, warnings);
    image.shape = std::move(positions.shape);
    image.points = std::move(positions.points);
  }
  return image;
}

Point Image::at(Index index) const {
  if (!points.empty()) return points[index];
  const auto next = [&](const HostArray& axis) {
    return axis.values[take_digit(index, std::ssize(axis.values))].real();
  };
  const double z = next(grid[2]);
  const double x = next(grid[1]);
  return {x, next(grid[0]), z};
}

std::vector<double> Image::coordinates(std::size_t axis) const {
  if (points.empty()) return grid.at(axis).reals();
  std::vector<double> values;
  for (const Point& point : points) values.push_back(std::array{point.y, point.x, point.z}.at(axis));
  return values;
}

}  // namespace refocal::backproject
