#pragma once

// These take an array of a working type, and add a step only if it has something to do.

#include "engine/graph/graph.hpp"

namespace refocal {

/// Crops or pads up to three axes at their ends.
ArrayId add_resize(Graph& graph, ArrayId array, const Shape& shape, Boundary boundary = Boundary::zero);

/// Doubles each of these axes by its mirror image, so that the array has no jump where it wraps round.
ArrayId add_mirror_images(Graph& graph, ArrayId array, const std::vector<std::size_t>& axes);

/// Along this axis, output i is input i + offset.
ArrayId add_shift(Graph& graph, ArrayId array, std::size_t axis, Index offset, Boundary boundary);

}  // namespace refocal
