#include "engine/core/array_spec.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {
namespace {

/// This limit leaves room to add up the sizes of many buffers of 16-byte elements in an Index.
constexpr Index kMaxElements = Index{1} << 48;

std::string join_numbers(const Shape& numbers, std::string_view separator) {
  std::vector<std::string> parts;
  for (const Index number : numbers) parts.push_back(std::to_string(number));
  return join(parts, separator);
}

}  // namespace

Index element_count(const Shape& shape) { return element_count(shape, 0, shape.size()); }

Index element_count(const Shape& shape, std::size_t first, std::size_t last) {
  Index count = 1;
  bool empty = false;
  for (std::size_t axis = first; axis < last; ++axis) {
    const Index factor = std::max<Index>(shape.at(axis), 1);
    if (shape[axis] < 0 || factor > kMaxElements / count) {
      throw InputError(text("an array of {} is beyond the limit of 2^48 elements", format_shape(shape)));
    }
    count *= factor;
    empty = empty || shape[axis] == 0;
  }
  return empty ? 0 : count;
}

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Shape position_of(Index offset, const Shape& shape) {
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    position[axis] = offset % shape[axis];
    offset /= shape[axis];
  }
  return position;
}

std::string format_shape(const Shape& shape) { return shape.empty() ? "scalar" : join_numbers(shape, " x "); }

std::string format_position(const Shape& position) { return text("[{}]", join_numbers(position, ", ")); }

ArraySpec ArraySpec::stacked(Index frames) const {
  ArraySpec stack = *this;
  stack.shape.insert(stack.shape.begin(), frames);
  return stack;
}

ArraySpec ArraySpec::frame() const {
  REFOCAL_CHECK(rank() > 0);
  return {{shape.begin() + 1, shape.end()}, dtype};
}

std::string ArraySpec::describe() const { return format_shape(shape) + " " + dtype.name(); }

}  // namespace refocal
