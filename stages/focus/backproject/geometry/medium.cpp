#include "stages/focus/backproject/geometry/medium.hpp"

#include <algorithm>
#include <numeric>

#include "engine/core/text.hpp"
#include "stages/focus/backproject/geometry/image.hpp"
#include "stages/focus/backproject/geometry/positions.hpp"
#include "stages/focus/even_spacing.hpp"
#include "stages/focus/layers.hpp"

namespace refocal::backproject {
namespace {

/// A surface's patches are numbered in single precision.
constexpr Index kMaxSurfaceSamples = Index{1} << 22;

std::vector<double> read_coordinates(const Value& value, ArrayLoader& loader) {
  const HostArray array = as_vector(value, loader);
  refuse_distant(value, array);
  return array.reals();
}

/// Throws InputError unless the array has an axis for each of the coordinates. Axes of length 1 do not count.
void expect_shape(const Value& value, const std::string& name, Shape shape, Shape wanted, const std::string& order) {
  const std::string message = text("{} is {}, but its coordinates make it {}, in the order {}", name,
                                   value.origin.show(shape), value.origin.show(wanted), order);
  std::erase(shape, 1);
  std::erase(wanted, 1);
  if (shape != wanted) value.fail(message);
}

/// Returns the order in which the coordinates ascend.
std::vector<std::size_t> sort_coordinates(const Value& surface, const char* key, std::vector<double>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return values[i]; });
  std::ranges::sort(values);
  if (const auto repeat = std::ranges::adjacent_find(values); repeat != values.end())
    surface.fail(text("surface.{} has {:g} twice, but a surface has one depth at each place", key, *repeat));
  return order;
}

Surface read_surface(const Value& value, ArrayLoader& loader) {
  if (value.kind != Value::Kind::table || value.find("x") == nullptr || value.find("z") == nullptr)
    value.fail("surface must be a table of x and z for a profile, or of x, y and z for a height map");
  const Options keys(value, position_keys(), "surface");
  const Value* const y = keys.find("y");
  Surface surface{y != nullptr ? read_coordinates(*y, loader) : std::vector{0.0}, read_coordinates(keys["x"], loader)};
  const HostArray depths = as_real_array(keys["z"], loader);
  refuse_distant(keys["z"], depths);
  const Shape wanted =
      y != nullptr ? Shape{std::ssize(surface.y), std::ssize(surface.x)} : Shape{std::ssize(surface.x)};
  if (element_count(wanted) > kMaxSurfaceSamples)
    value.fail(text("surface has {} samples, but at most {} are taken", element_count(wanted), kMaxSurfaceSamples));
  if (depths.values.size() > 1) {
    const char* const order = y == nullptr ? "x" : value.origin.column_major ? "x, y" : "y, x";
    expect_shape(keys["z"], "surface.z", depths.shape, wanted, order);
  }
  const std::vector<std::size_t> columns = sort_coordinates(value, "x", surface.x);
  for (const std::size_t row : sort_coordinates(value, "y", surface.y)) {
    for (const std::size_t column : columns)
      surface.z.push_back(depths.values[(row * columns.size() + column) % depths.values.size()].real());
  }
  return surface;
}

EvenAxis read_even_axis(const Value& value, ArrayLoader& loader) {
  const std::vector<double> values = read_coordinates(value, loader);
  return {values.front(), even_step(value, "speed." + value.key, values), std::ssize(values)};
}

Medium read_map(const Value& value, ArrayLoader& loader) {
  const OptionTable table = speed_map_keys();
  const Options keys(value, table, "a map of speeds");
  SpeedMap map;
  Shape wanted;
  std::vector<std::string> order;
  for (std::size_t axis = 0; axis < kGridKeys.size(); ++axis) {
    const Value* const given = keys.find(kGridKeys.at(axis));
    if (given == nullptr) continue;
    map.axes.at(axis) = read_even_axis(*given, loader);
    wanted.push_back(map.axes.at(axis).count);
    order.insert(value.origin.column_major ? order.begin() : order.end(), given->key);
  }
  const HostArray speeds = as_real_array(keys["map"], loader);
  if (speeds.shape.size() > wanted.size() && std::ssize(speeds.values) != element_count(wanted))
    value.fail(
        text("speed.map is {}, and needs coordinates for each axis, such as x and z", value.origin.show(speeds.shape)));
  expect_shape(keys["map"], "speed.map", speeds.shape, wanted, join(order));
  Medium medium{map, speeds.reals()};
  if (const auto slowest = std::ranges::min_element(medium.speeds); *slowest <= 0) {
    keys["map"].fail(text("speed.map must be above 0, but is {:g} at {}", *slowest,
                          value.origin.show_position(position_of(slowest - medium.speeds.begin(), speeds.shape))));
  }
  medium.reference_speed = map.nodes().interpolate(medium.speeds.data(), {});
  return medium;
}

}  // namespace

NodeGrid<double> SpeedMap::nodes() const {
  NodeGrid<double> grid{};
  for (std::size_t axis = 0; const auto& [first, step, count] : axes) {
    grid.first.at(axis) = first;
    grid.step.at(axis) = step;
    grid.counts.at(axis++) = static_cast<int>(count);
  }
  return grid;
}

OptionTable speed_map_keys() {
  OptionTable keys = position_keys();
  keys.push_back({.name = "map", .kind = Option::Kind::array, .help = "the speeds, in metres a second"});
  keys.back().required = true;
  return keys;
}

Medium read_medium(const Options& options, ArrayLoader& loader) {
  const Value* const speed = options.find("speed");
  const Value* const thickness = options.find("thickness");
  const Value* const surface = options.find("surface");
  if (thickness != nullptr && surface != nullptr) surface->fail("give thickness for flat layers or surface, not both");
  if (speed == nullptr || speed->kind == Value::Kind::table) {
    if (const Value* const boundary = surface != nullptr ? surface : thickness)
      boundary->fail(text("{} needs a list of speeds, one for each layer", boundary->key));
    return speed != nullptr ? read_map(*speed, loader) : Medium{OneSpeed{}, {1}};
  }
  if (surface != nullptr) {
    std::vector<double> speeds = read_positives(*speed, loader);
    if (speeds.size() != 2) {
      speed->fail(text("with surface, speed is [above, below], but it has {}",
                       counted(std::ssize(speeds), "entry", "entries")));
    }
    return {read_surface(*surface, loader), std::move(speeds)};
  }
  auto [speeds, depths] = read_layers(options, loader);
  if (depths.empty()) return {OneSpeed{}, std::move(speeds)};
  std::partial_sum(depths.begin(), depths.end(), depths.begin());
  return {FlatLayers{std::move(depths)}, std::move(speeds)};
}

}  // namespace refocal::backproject
