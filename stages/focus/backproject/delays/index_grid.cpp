#include "stages/focus/backproject/delays/index_grid.hpp"

#include "engine/core/text.hpp"
#include "stages/focus/sampling.hpp"

namespace refocal::backproject {
namespace {

constexpr double kMaxNodes = 0x1p25;
/// The grid's longest side has at least this many cells, in a plane and in a volume.
constexpr double kMinCellsInPlane = 200;
constexpr double kMinCellsInVolume = 40;
/// A scene that is thinner than this share of its length is a plane.
constexpr double kFlatness = 1e-6;

NodeGrid<double> choose_grid(const Value& option, const SpeedMap& map, const Bounds& scene) {
  Bounds box = scene;
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    const EvenAxis& own = map.axes.at(axis);
    if (own.count == 1) continue;
    box.at(axis).include(own.first);
    box.at(axis).include(own.at(own.count - 1));
  }
  const double longest = std::ranges::max(box, {}, &Span::width).width();
  const auto is_flat = [&](const Span& span) { return span.width() <= kFlatness * longest; };
  // Rays bend out of a flat scene only where the map changes across it.
  const auto has_one_node = [&](std::size_t axis) { return map.axes.at(axis).count == 1 && is_flat(scene.at(axis)); };
  const bool is_plane = has_one_node(0) || has_one_node(1) || has_one_node(2);
  const double max_step = longest / (is_plane ? kMinCellsInPlane : kMinCellsInVolume);
  NodeGrid<double> grid{};
  double nodes = 1;
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    const EvenAxis& own = map.axes.at(axis);
    const Span& span = (has_one_node(axis) ? scene : box).at(axis);
    if (has_one_node(axis)) {
      grid.first.at(axis) = span.low;
      grid.step.at(axis) = longest > 0 ? longest : 1;
      grid.counts.at(axis) = 1;
      continue;
    }
    const double own_step = own.count > 1 ? std::abs(own.step) : max_step;
    const double step = grid.step.at(axis) = own_step / std::max(std::round(own_step / max_step), 1.0);
    constexpr double kRounding = 1e-6;
    const double first = grid.first.at(axis) = own.first + step * std::floor((span.low - own.first) / step + kRounding);
    const double count = std::max(std::ceil((span.high - first) / step - kRounding), 1.0) + 1;
    nodes *= count;
    if (nodes > kMaxNodes) {
      option.fail(
          text("to reach all elements and points, which span {:g} x {:g} x {:g} m in y, x and z, the map would "
               "need more than {} nodes; {}",
               scene[0].width(), scene[1].width(), scene[2].width(), kMaxNodes, kUnitsHint));
    }
    grid.counts.at(axis) = static_cast<int>(count);
  }
  return grid;
}

}  // namespace

IndexGrid make_index_grid(const Value& option, const Medium& medium, const Bounds& scene) {
  const auto& map = std::get<SpeedMap>(medium.form);
  const NodeGrid<double> own = map.nodes();
  std::vector<double> indices(medium.speeds.size());
  std::ranges::transform(medium.speeds, indices.begin(), [&](double speed) { return medium.reference_speed / speed; });
  IndexGrid result{choose_grid(option, map, scene)};
  const auto [rows, columns, depths] = result.grid.counts;
  result.indices.reserve(result.grid.nodes());
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      for (int depth = 0; depth < depths; ++depth)
        result.indices.push_back(own.interpolate(indices.data(), result.grid.position({row, column, depth})));
    }
  }
  return result;
}

}  // namespace refocal::backproject
