#pragma once

#include "ops/fft/carrier.hpp"
#include "pipeline/graph_builder.hpp"

namespace refocal {

/// Adds the steps that find the first frame's strongest bin beyond the radius. A frame lies along `axes`, which ascend,
/// and is windowed unless it is periodic.
ArrayId find_carrier(ArrayId frames, const Value& radius, const std::vector<std::size_t>& axes, CarrierAxes entries,
                     bool is_periodic, GraphBuilder& builder);

}  // namespace refocal
