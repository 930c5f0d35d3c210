#pragma once

#include <algorithm>
#include <optional>

#include "engine/core/text.hpp"
#include "ops/strided_index.hpp"
#include "pipeline/options/value.hpp"

namespace refocal::backproject {

/// The shapes of the arrays that have something for each trace.
class TraceShapes {
 public:
  /// Adds an array's shape, and returns the index by which other methods name it.
  std::size_t add(const Value& value, Shape shape) {
    arrays_.push_back({&value, std::move(shape)});
    return arrays_.size() - 1;
  }

  /// Returns the arrays' broadcast shape, which must be the input's before its last axis.
  Shape fit(const Shape& input) {
    if (const std::optional<Shape> joint = fitting(arrays_, input)) return *joint;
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
    if (readings.size() == 1) {
      arrays_ = readings.front();
      return fit(input);
    }
    const Origin& viewer = given.front().value->origin;
    std::vector<std::string> counts;
    for (const auto& [value, shape] : given) {
      if (element_count(shape) > 1) counts.push_back(text("{} is for {} traces", value->key, shown(shape, viewer)));
    }
    given.front().value->fail(
        text("the geometry does not match the traces: {}, but the input is {}, with the samples of a trace {}",
             join(counts, " and "), viewer.show(input), viewer.column_major ? "in a column" : "last"));
  }

  /// Warns if a vector of numbers lies across the traces, and so sums an axis of the input that may hold frames. Call
  /// it after `fit`.
  void warn_if_across(std::size_t index, const Shape& input, std::vector<std::string>& warnings) const {
    const auto& [value, shape] = arrays_[index];
    std::vector<Entry> along = arrays_;
    along[index].shape = {element_count(shape)};
    const std::optional<Shape> fewer = fitting(along, input);
    if (shape.size() < 2 || shape.front() != element_count(shape) || !fewer || fewer == fitting(arrays_, input)) return;
    warnings.push_back(value->located(
        text("{} is {}, so a further axis of the input is summed; if that axis holds frames, transpose {}", value->key,
             value->origin.show(shape), value->key)));
  }

  /// Gives each trace's offset in one of the arrays.
  [[nodiscard]] StridedIndex strided(std::size_t index, const Shape& joint) const {
    Shape shape = arrays_[index].shape;
    shape.insert(shape.begin(), joint.size() - shape.size(), 1);
    Shape strides = dense_strides(shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) strides[axis] *= shape[axis] == 1 ? 0 : 1;
    return {joint, strides};
  }

 private:
  struct Entry {
    const Value* value;
    Shape shape;
  };

  static std::string shown(const Shape& shape, const Origin& viewer) {
    return shape.size() == 1 ? format_shape(shape) : viewer.show(shape);
  }

  static std::optional<Shape> fitting(const std::vector<Entry>& arrays, const Shape& input) {
    Shape joint;
    for (const auto& [value, shape] : arrays) {
      if (joint.size() < shape.size()) joint.insert(joint.begin(), shape.size() - joint.size(), 1);
      for (std::size_t axis = joint.size() - shape.size(); const Index extent : shape) {
        if (joint[axis] == 1) joint[axis] = extent;
        if (joint[axis++] != extent && extent != 1) return std::nullopt;
      }
    }
    const bool fits = joint.size() < input.size() && std::equal(joint.rbegin(), joint.rend(), input.rbegin() + 1);
    return fits ? std::optional(joint) : std::nullopt;
  }

  std::vector<Entry> arrays_;
};

}  // namespace refocal::backproject
