#pragma once

// Reductions whose axes include the endless one of a stream. They look at each frame once, and end when it does.

#include "ops/reduce/reduce_step.hpp"
#include "pipeline/graph_builder.hpp"

namespace refocal::statistics {

ArrayId add_stream_reduction(ArrayId array, ReduceOp reduction, const std::vector<std::size_t>& axes,
                             const std::string& name, GraphBuilder& builder);

ArrayId add_stream_deviation(ArrayId array, const std::vector<std::size_t>& axes, Index ddof, GraphBuilder& builder);

}  // namespace refocal::statistics
