#include "engine/core/region.hpp"

#include <algorithm>

#include "engine/core/error.hpp"

namespace refocal {

Region whole(const Shape& shape) {
  Region region;
  for (const Index extent : shape) region.push_back({0, extent});
  return region;
}

Shape shape_of(const Region& region) {
  Shape shape;
  for (const Interval& interval : region) shape.push_back(interval.size);
  return shape;
}

bool is_empty(const Region& region) {
  return std::ranges::any_of(region, [](const Interval& interval) { return interval.size == 0; });
}

bool is_contiguous(const Region& region, const Shape& shape) {
  bool spread = false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (region[axis].end() > shape[axis] || (spread && region[axis].size != shape[axis])) return false;
    spread = spread || region[axis].size > 1;
  }
  return true;
}

Index offset_in(const Region& part, const Region& outer) {
  REFOCAL_CHECK(part.size() == outer.size());
  Index offset = 0;
  for (std::size_t axis = 0; axis < outer.size(); ++axis) {
    REFOCAL_CHECK(part[axis].begin >= outer[axis].begin && part[axis].end() <= outer[axis].end());
    offset = offset * outer[axis].size + part[axis].begin - outer[axis].begin;
  }
  return offset;
}

Shape tile_counts(const Shape& shape, const Shape& tile) {
  Shape counts;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    counts.push_back(shape[axis] == 0 ? 0 : ceil_div(shape[axis], tile[axis]));
  }
  return counts;
}

Region nth_tile(const Shape& shape, const Shape& tile, Index index) {
  const Shape position = position_of(index, tile_counts(shape, tile));
  Region region;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index begin = position[axis] * tile[axis];
    region.push_back({begin, std::min(tile[axis], shape[axis] - begin)});
  }
  return region;
}

Region intersect(const Region& first, const Region& second) {
  Region common(first.size());
  for (std::size_t axis = 0; axis < common.size(); ++axis) {
    const Index begin = std::max(first[axis].begin, second[axis].begin);
    common[axis] = {begin, std::max<Index>(std::min(first[axis].end(), second[axis].end()) - begin, 0)};
  }
  return common;
}

Region tiles_under(const Region& region, const Shape& tile) {
  Region tiles(region.size());
  for (std::size_t axis = 0; axis < tiles.size(); ++axis) {
    const Index first = region[axis].begin / tile[axis];
    tiles[axis] = {first, ceil_div(region[axis].end(), tile[axis]) - first};
  }
  return tiles;
}

Region tile_at(const Shape& position, const Shape& tile) {
  Region box = whole(tile);
  for (std::size_t axis = 0; axis < box.size(); ++axis) box[axis].begin = position[axis] * tile[axis];
  return box;
}

Shape nth_position(const Region& region, Index index) {
  Shape position(region.size());
  for (std::size_t axis = region.size(); axis-- > 0;)
    position[axis] = region[axis].begin + take_digit(index, region[axis].size);
  return position;
}

Shape dense_tile(const Shape& shape, Index elements, Shape unit) {
  unit.resize(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    unit[axis] = std::clamp<Index>(shape[axis], 1, unit[axis] * std::max<Index>(elements / element_count(unit), 1));
  }
  return unit;
}

std::vector<UnwrappedPiece> unwrap(const Region& region, const Shape& shape) {
  if (is_empty(region)) return {};
  std::vector<UnwrappedPiece> pieces{{region, region}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index overhang = region[axis].end() - shape[axis];
    if (overhang <= 0) continue;
    const std::size_t count = pieces.size();
    for (std::size_t i = 0; i < count; ++i) {
      UnwrappedPiece rest = pieces[i];
      pieces[i].part[axis].size -= overhang;
      rest.part[axis] = {0, overhang};
      rest.frame[axis].begin -= shape[axis];
      pieces.push_back(std::move(rest));
    }
  }
  return pieces;
}

}  // namespace refocal
