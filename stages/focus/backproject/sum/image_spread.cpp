#include "stages/focus/backproject/sum/image_spread.hpp"

#include <cmath>

namespace refocal::backproject {
namespace {

/// Arrays mostly look along z, so both legs feel a step that way in full, and a step aside only in part.
double path_step(Point step) {
  constexpr double kShareAside = 0.7;
  return 2 * std::abs(step.z) + kShareAside * std::hypot(step.x, step.y);
}

/// Returns the widest gap along an axis of a list of points, and the mean path_step.
std::pair<double, double> gaps_in_list(const Image& image, std::size_t axis) {
  const Index stride = element_count(image.shape, axis + 1, image.shape.size());
  double widest = 0;
  double sum = 0;
  double count = 0;
  for (Index i = stride; i < std::ssize(image.points); ++i) {
    if (i / stride % image.shape[axis] == 0) continue;
    const Point step = image.points[i] - image.points[i - stride];
    widest = std::max(widest, step.length());
    sum += path_step(step);
    ++count;
  }
  return {widest, sum / std::max(count, 1.0)};
}

}  // namespace

ImageSpread::ImageSpread(const Image& image) : is_grid_(image.points.empty() && image.has_positions()) {
  if (!image.has_positions()) {
    // The steps are taken to be small, and the last axis to be depth.
    constexpr double kSmall = 1e-30;
    path_steps_ = {path_step({0, kSmall, 0}), path_step({kSmall, 0, 0}), path_step({0, 0, kSmall})};
    return;
  }
  for (std::size_t side = 0; side < spans_.size(); ++side) {
    const std::vector<double> values = image.coordinates(side);
    is_axis_.at(side) = !image.grid.at(side).shape.empty();
    spans_.at(side) = std::ranges::max(values) - std::ranges::min(values);
    for (std::size_t i = 1; is_grid_ && i < values.size(); ++i) {
      const double gap = std::abs(values[i] - values[i - 1]);
      widest_gaps_.at(side) = std::max(widest_gaps_.at(side), gap);
      path_steps_.at(side) +=
          path_step(side == 2 ? Point{0, 0, gap} : Point{gap}) / static_cast<double>(values.size() - 1);
    }
  }
  if (is_grid_) return;
  const std::size_t rank = image.shape.size();
  for (std::size_t back = 1; back <= std::min(rank, spans_.size()); ++back)
    std::tie(widest_gaps_.at(spans_.size() - back), path_steps_.at(spans_.size() - back)) =
        gaps_in_list(image, rank - back);
  // The box's first axis then joins several of the list's, and neighbours along it may lie anywhere.
  if (rank > spans_.size()) widest_gaps_.front() = std::hypot(spans_[0], spans_[1], spans_[2]);
}

Place ImageSpread::box_of(const Shape& part) const {
  Place box{1, 1, 1};
  if (is_grid_) {
    for (std::size_t side = 0, used = 0; side < box.size(); ++side) box.at(side) = is_axis_.at(side) ? part[used++] : 1;
    return box;
  }
  for (std::size_t axis = 0; axis < part.size(); ++axis)
    box.at(std::max(axis + box.size(), part.size()) - part.size()) *= part[axis];
  return box;
}

double ImageSpread::tile_radius(const Tiling& tiling) const {
  std::array<double, 3> reaches{};
  for (std::size_t side = 0; side < reaches.size(); ++side) {
    reaches.at(side) = static_cast<double>(tiling.tile().at(side) >> 1) * widest_gaps_.at(side);
    if (is_grid_) reaches.at(side) = std::min(reaches.at(side), spans_.at(side));
  }
  if (is_grid_) return std::hypot(reaches[0], reaches[1], reaches[2]);
  // A list's axes need not be at right angles.
  return std::min(reaches[0] + reaches[1] + reaches[2], std::hypot(spans_[0], spans_[1], spans_[2]));
}

}  // namespace refocal::backproject
