#include "stages/focus/backproject/geometry/trace_shapes.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"

namespace refocal::backproject {

void TraceShapes::add(const Value& value, Shape shape, Shape suffix) {
  if (index_of(value) == arrays_.size()) arrays_.push_back({&value, std::move(shape), std::move(suffix)});
}

Shape TraceShapes::fit(const Shape& input) {
  if (const std::optional<Shape> joint = fitting(arrays_, input)) return joint_ = *joint;
  const std::vector<Entry>& given = arrays_;
  // A vector may have been saved as a matrix of one row or column. A row can only mean that, but a column may also be
  // meant as it stands, so just one way of reading the columns may fit.
  std::vector<std::vector<Entry>> readings{given};
  for (std::size_t i = 0; i < given.size(); ++i) {
    Shape shape = given[i].shape;
    shape.erase(shape.begin(), std::ranges::find_if(shape, [](Index extent) { return extent != 1; }));
    for (std::vector<Entry>& reading : readings) reading[i].shape = shape;
    if (shape.size() < 2 || shape.front() != element_count(shape)) continue;
    for (std::size_t other = readings.size(); other-- > 0;)
      readings.emplace_back(std::vector(readings[other]))[i].shape.resize(1);
  }
  if (fitting(readings.front(), input)) readings.resize(1);
  std::erase_if(readings, [&](const std::vector<Entry>& reading) { return !fitting(reading, input); });
  if (readings.size() != 1) refuse(input);
  arrays_ = readings.front();
  return fit(input);
}

void TraceShapes::warn_if_across(const Value& value, const Shape& input, std::vector<std::string>& warnings) const {
  const std::size_t index = index_of(value);
  const Shape& shape = arrays_[index].shape;
  std::vector<Entry> along = arrays_;
  along[index].shape = {element_count(shape)};
  const std::optional<Shape> fewer = fitting(along, input);
  if (shape.size() < 2 || shape.front() != element_count(shape) || !fewer || fewer == fitting(arrays_, input)) return;
  warnings.push_back(
      value.located(text("{} is {}, so a further axis of the input is summed; if that axis holds frames, transpose {}",
                         value.key, value.origin.show(shape), value.key)));
}

StridedIndex TraceShapes::strided(const Value& value, const std::vector<std::size_t>& order) const {
  Shape shape = arrays_[index_of(value)].shape;
  shape.insert(shape.begin(), joint_.size() - shape.size(), 1);
  Shape strides = dense_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) strides[axis] *= shape[axis] == 1 ? 0 : 1;
  return {extents_of(joint_, order), extents_of(strides, order)};
}

std::optional<Shape> TraceShapes::fitting(const std::vector<Entry>& arrays, const Shape& input) {
  Shape joint;
  for (const auto& [value, shape, suffix] : arrays) {
    if (joint.size() < shape.size()) joint.insert(joint.begin(), shape.size() - joint.size(), 1);
    for (std::size_t axis = joint.size() - shape.size(); const Index extent : shape) {
      if (joint[axis] == 1) joint[axis] = extent;
      if (joint[axis++] != extent && extent != 1) return std::nullopt;
    }
  }
  const bool fits = joint.size() < input.size() && std::equal(joint.rbegin(), joint.rend(), input.rbegin() + 1);
  return fits ? std::optional(joint) : std::nullopt;
}

std::size_t TraceShapes::index_of(const Value& value) const {
  return std::ranges::find(arrays_, &value, &Entry::value) - arrays_.begin();
}

/// Lays each array that cannot lie along the input's traces along an axis that has its length, or else along the last.
std::string TraceShapes::advice(const Shape& input) const {
  if (input.size() < 2) return "";
  std::vector<std::string> changes;
  for (const auto& [value, shape, suffix] : arrays_) {
    const auto lies_along = [](Index own, Index extent) { return own == 1 || own == extent; };
    if (shape.size() < input.size() && std::equal(shape.rbegin(), shape.rend(), input.rbegin() + 1, lies_along))
      continue;
    const auto axis = std::find(input.rbegin() + 1, input.rend(), element_count(shape));
    Shape better(axis == input.rend() ? 1 : axis - input.rbegin(), 1);
    better.front() = axis == input.rend() ? input.rbegin()[1] : *axis;
    std::ranges::copy(suffix, std::back_inserter(better));
    changes.push_back(text("{} would fit as {}", value->key, value->origin.show(better)));
  }
  return changes.empty() ? "" : "; " + join(changes, ", and ");
}

void TraceShapes::refuse(const Shape& input) const {
  const Origin& viewer = arrays_.front().value->origin;
  std::vector<std::string> counts;
  for (const auto& [value, shape, suffix] : arrays_) {
    if (element_count(shape) > 1)
      counts.push_back(
          text("{} is for {} traces", value->key, shape.size() == 1 ? format_shape(shape) : viewer.show(shape)));
  }
  arrays_.front().value->fail(
      text("the geometry does not match the traces: {}, but the input is {}, with the samples of a trace {}{}",
           join(counts, " and "), viewer.show(input), viewer.column_major ? "in a column" : "last", advice(input)));
}

}  // namespace refocal::backproject
