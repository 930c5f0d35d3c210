#include "stages/focus/backproject/geometry/image.hpp"

#include "engine/core/text.hpp"
#include "stages/focus/backproject/geometry/positions.hpp"

namespace refocal::backproject {

Image read_image(const Options& options, ArrayLoader& loader, std::vector<std::string>& warnings) {
  Image image;
  const Value* const points = options.find("points");
  for (std::size_t axis = 0; axis < kGridKeys.size(); ++axis) {
    const Value* const given = options.find(kGridKeys.at(axis));
    HostArray& coordinates = image.grid.at(axis) = given != nullptr ? as_vector(*given, loader) : HostArray{{}, {0}};
    if (given == nullptr) continue;
    image.is_given = true;
    if (points != nullptr) given->fail(text("give points or a grid, not both points and {}", given->key));
    refuse_distant(*given, coordinates);
    image.shape.insert(image.shape.end(), coordinates.shape.begin(), coordinates.shape.end());
  }
  if (points != nullptr) {
    Positions positions = read_positions(*points, loader, warnings);
    image.is_given = true;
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
