#pragma once

#include <cstring>

#include "engine/runtime/memory_endpoint.hpp"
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
  const ArraySpec spec{std::move(shape), {precision}};
  if (precision == Scalar::float64) return builder.add_constant(spec, std::move(values));
  const auto singles = std::make_shared<std::vector<float>>(values.begin(), values.end());
  return builder.add_side_input(std::make_shared<MemorySource>(spec, singles->data(), MemoryKind::pageable, singles));
}

}  // namespace refocal::backproject
