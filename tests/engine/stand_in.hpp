#pragma once

#include "engine/graph/graph.hpp"
#include "tests/support/arrays.hpp"

namespace refocal::test {

/// Adds a step on float64 that does whatever a signature describes, and throws if a chunk lacks a sample that it needs.
/// At each point of its domain it weights and adds all that it may read, and its position unless it is position-free.
/// Values are whole numbers, so results are exact however they are cut.
std::vector<ArrayId> add_stand_in(Graph& graph, Signature signature, const std::vector<ArrayId>& arguments);

Signature pointwise(const Shape& shape);
Signature windowed(const Shape& shape, std::size_t axis, Window window);
/// Reads this many inputs, element for element.
Signature joining(const Shape& shape, std::size_t inputs);
/// Needs all of one axis, as a transform does.
Signature along_whole(const Shape& shape, std::size_t axis);
/// The result has only the `kept` axes.
Signature reducing(const Shape& shape, std::vector<std::size_t> kept, Accumulation accumulation);

/// One input through these steps to one output.
Graph chain(const Shape& input, const std::vector<Signature>& steps);

/// The graph's outputs, with each step run once on whole arrays: no planner, no scheduler.
std::vector<Array> evaluate_whole(const Graph& graph, const std::vector<Array>& inputs);

}  // namespace refocal::test
