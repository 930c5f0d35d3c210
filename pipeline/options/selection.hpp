#pragma once

#include "ops/layout/rearrange.hpp"
#include "pipeline/options/value.hpp"

namespace refocal {

struct Selection {
  /// One for each axis, in order.
  std::vector<Slice> slices;
  /// Whether a range went beyond its axis, and was cut short.
  bool clipped = false;
};

/// Reads text such as "[..., 0:512:2, :]", as NumPy does. Throws InputError.
Selection read_selection(const Value& index, const Shape& shape);

/// As read_selection, but if only one axis has a length other than 1, a lone subscript is for that axis.
Selection read_linear_selection(const Value& index, const Shape& shape);

/// Whether the text has one subscript, apart from any "...".
bool has_lone_subscript(const Value& index);

/// The selection for a pipeline file, from MATLAB's subscripts: "(:, 1:2:end)" becomes "[..., 0::2, :]".
std::string selection_from_column_major(const Value& index);

}  // namespace refocal
