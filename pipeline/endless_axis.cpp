#include "pipeline/endless_axis.hpp"

#include "engine/live/flow.hpp"
#include "ops/layout/rearrange.hpp"

namespace refocal {
namespace {

Endless& notes_of(GraphBuilder& builder) {
  REFOCAL_CHECK(builder.endless != nullptr);
  return *builder.endless;
}

}  // namespace

std::optional<std::size_t> endless_axis(ArrayId array, const GraphBuilder& builder) {
  if (!builder.endless) return std::nullopt;
  return trace_flow(builder.graph, *builder.endless).arrays[array].axis;
}

void mark_positional(std::size_t first_node, GraphBuilder& builder) {
  for (const Node& node : std::span(builder.graph.nodes).subspan(first_node))
    notes_of(builder).positional.insert(node.step);
}

void mark_total(GraphBuilder& builder) { notes_of(builder).totals.insert(builder.graph.nodes.back().step); }

ArrayId add_frame_count(GraphBuilder& builder) {
  const ArrayId count = builder.add_constant({{}, {Scalar::float64}}, {0});
  notes_of(builder).counts[count] = builder.graph.nodes.back().step;
  return count;
}

ArrayId add_head(ArrayId array, Interval frames, Index step, GraphBuilder& builder) {
  const std::optional<std::size_t> axis = endless_axis(array, builder);
  REFOCAL_CHECK(axis.has_value());
  std::vector<Slice> slices = whole_slices(builder.spec(array).shape);
  slices[*axis] = {*axis, frames.begin, step, frames.size};
  const auto head = make_rearrange("select", builder.spec(array), slices);
  notes_of(builder).heads.insert(head);
  return builder.apply(head, {array});
}

}  // namespace refocal
