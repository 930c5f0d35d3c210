#pragma once

// The reductions that take more than one look at their samples. Each drops `axes`, none of which may be empty.

#include "engine/graph/graph.hpp"

namespace refocal::statistics {

/// A step that takes an array and a centre for each group, and gives Σ d and Σ |d|² of their differences, in double.
std::shared_ptr<const Step> make_deviation_sums(const ArraySpec& input, const std::vector<std::size_t>& axes);

/// sqrt(Σ |x − mean|² / (n − ddof)), for an array of a working type.
ArrayId add_standard_deviation(Graph& graph, ArrayId array, const std::vector<std::size_t>& axes, Index ddof);

/// Gives the first member of each group that equals the group's max or min in `extremes`, or is NaN. Members are
/// counted in int64 from `base`, with the last axis fastest. Both arrays are of one type that max and min take.
ArrayId add_first_match(Graph& graph, ArrayId array, ArrayId extremes, const std::vector<std::size_t>& axes,
                        Index base);

/// numpy.median, for a real array of a working type.
ArrayId add_median(Graph& graph, ArrayId array, const std::vector<std::size_t>& axes);

}  // namespace refocal::statistics
