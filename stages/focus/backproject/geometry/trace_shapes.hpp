#pragma once

#include <optional>

#include "ops/strided_index.hpp"
#include "pipeline/options/value.hpp"

namespace refocal::backproject {

/// The shapes of the options that have something for each trace.
class TraceShapes {
 public:
  /// `suffix` has the array's further axes, such as that of x, y and z. An option that is added again counts once.
  void add(const Value& value, Shape shape, Shape suffix);

  [[nodiscard]] bool fits_as_given(const Shape& input) const { return fitting(arrays_, input).has_value(); }

  /// Returns the arrays' broadcast shape, which must be the input's before its last axis. It throws InputError.
  Shape fit(const Shape& input);

  /// Warns if a vector of numbers lies across the traces, and so sums an axis of the input that may hold frames. Call
  /// this and `strided` after `fit`.
  void warn_if_across(const Value& value, const Shape& input, std::vector<std::string>& warnings) const;

  /// Gives each trace's offset in one of the arrays, where the traces' axes are taken in this order.
  [[nodiscard]] StridedIndex strided(const Value& value, const std::vector<std::size_t>& order) const;

 private:
  struct Entry {
    const Value* value;
    Shape shape;
    Shape suffix;
  };

  static std::optional<Shape> fitting(const std::vector<Entry>& arrays, const Shape& input);
  [[nodiscard]] std::size_t index_of(const Value& value) const;
  [[nodiscard]] std::string advice(const Shape& input) const;
  [[noreturn]] void refuse(const Shape& input) const;

  std::vector<Entry> arrays_;
  Shape joint_;
};

}  // namespace refocal::backproject
