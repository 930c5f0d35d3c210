#pragma once

#include <cstring>

#include "pipeline/graph_builder.hpp"

namespace refocal::backproject {

/// Adds a side input that holds structs of doubles, in this precision. It has a last axis for their members, unless
/// they are plain numbers.
template <class Record>
ArrayId add_records(GraphBuilder& builder, Shape shape, const std::vector<Record>& records,
                    Scalar precision = Scalar::float64) {
  if constexpr (!std::is_same_v<Record, double>) shape.push_back(sizeof(Record) / sizeof(double));
  std::vector<double> values(element_count(shape));
  std::memcpy(values.data(), records.data(), values.size() * sizeof(double));
  return builder.add_constant({std::move(shape), {precision}}, std::move(values));
}

}  // namespace refocal::backproject
