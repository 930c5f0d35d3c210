#pragma once

#include <array>

#include "engine/core/array_spec.hpp"

namespace refocal {

/// Visits a box in storage order, and gives each element's offset in an array that has strides of its own.
class StridedIndex {
 public:
  /// A stride may be negative, or 0 to broadcast.
  StridedIndex(const Shape& box, const Shape& strides) {
    for (std::size_t axis = box.size(); axis-- > 0;) {
      Digit& last = digits_[slowest_];
      if (box[axis] == 1) continue;
      if (last.count == 1) {
        last = {box[axis], strides[axis]};
      } else if (strides[axis] == last.count * last.stride) {
        last.count *= box[axis];
      } else {
        digits_.at(++slowest_) = {box[axis], strides[axis]};
      }
      count_ *= box[axis];
    }
  }

  [[nodiscard]] REFOCAL_HD Index count() const { return count_; }
  [[nodiscard]] REFOCAL_HD Index offset(Index element) const { return offset_from(0, element); }

  /// These view the box as rows, along which offsets advance evenly. The box must not be empty.
  [[nodiscard]] REFOCAL_HD Index rows() const { return count_ / columns(); }
  [[nodiscard]] REFOCAL_HD Index columns() const { return digits_[0].count; }
  [[nodiscard]] REFOCAL_HD Index column_stride() const { return digits_[0].stride; }
  [[nodiscard]] REFOCAL_HD Index row_offset(Index row) const { return offset_from(1, row); }

 private:
  struct Digit {
    Index count = 1;
    Index stride = 0;
  };

  [[nodiscard]] REFOCAL_HD Index offset_from(int fastest, Index number) const {
    Index offset = 0;
    for (int i = fastest; i < slowest_; ++i) offset += take_digit(number, digits_[i].count) * digits_[i].stride;
    return offset + number * digits_[slowest_].stride;
  }

  /// The box's axes, fastest first. Axes that continue each other in memory are merged.
  std::array<Digit, kMaxAxes> digits_;
  int slowest_ = 0;
  Index count_ = 1;
};

}  // namespace refocal
