#pragma once

#include <string>
#include <vector>

#include "engine/core/dtype.hpp"

namespace refocal {

/// Extents, slowest-varying axis first.
using Shape = std::vector<Index>;

/// An array may have as many axes as an HDF5 dataset.
inline constexpr Index kMaxAxes = 32;

/// Throws InputError if the count is beyond any machine, so that later arithmetic on it cannot overflow.
Index element_count(const Shape& shape);

/// The product of the extents of axes [first, last).
Index element_count(const Shape& shape, std::size_t first, std::size_t last);

/// The strides of a dense array, in elements.
Shape dense_strides(const Shape& shape);

/// The position of a dense array's element, from its offset.
Shape position_of(Index offset, const Shape& shape);

/// Gives text such as "512 x 1024 x 1024".
std::string format_shape(const Shape& shape);

/// Gives text such as "[3, 0, 17]".
std::string format_position(const Shape& position);

struct ArraySpec {
  Shape shape;
  DType dtype;

  [[nodiscard]] std::size_t rank() const { return shape.size(); }
  [[nodiscard]] Index elements() const { return element_count(shape); }
  [[nodiscard]] Index bytes() const { return elements() * dtype.bytes(); }
  /// This many such arrays along a new first axis.
  [[nodiscard]] ArraySpec stacked(Index frames) const;
  /// What lies at one index of the first axis.
  [[nodiscard]] ArraySpec frame() const;
  /// Gives text such as "512 x 1024 x 1024 complex64".
  [[nodiscard]] std::string describe() const;

  bool operator==(const ArraySpec&) const = default;
};

}  // namespace refocal
