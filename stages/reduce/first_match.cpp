#include "ops/axis_lists.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "stages/reduce/first_match_kernel.hpp"
#include "stages/reduce/group_step.hpp"
#include "stages/reduce/statistics.hpp"

namespace refocal::statistics {

ArrayId add_first_match(Graph& graph, ArrayId array, ArrayId extremes, const std::vector<std::size_t>& axes,
                        Index base) {
  const ArraySpec input = graph.arrays[array];
  Signature signature = reduction_signature("find its index", input, axes, Accumulation::min);
  const std::vector<std::size_t> kept = signature.outputs[0].axes;
  const std::vector<std::size_t> joined = other_axes(kept, input.rank());
  signature.inputs.push_back(following(kept));
  signature.outputs[0].dtype = {Scalar::int64};
  const auto enqueue = [input, kept, joined, base](Stream& stream, const Launch& launch) {
    const Shape tile = shape_of(launch.domain);
    const Grouping grouping(tile, kept);
    const Shape strides = dense_strides(extents_of(input.shape, joined));
    Index origin = base;
    for (std::size_t i = 0; i < joined.size(); ++i) origin += launch.domain[joined[i]].begin * strides[i];
    visit_ordered(input.dtype.scalar, [&]<class T>(T) {
      const FirstMatchReduction<T> reduction{grouping.of<T>(launch.inputs[0]),
                                             launch.inputs[1].as<T>(),
                                             origin,
                                             {extents_of(tile, joined), strides},
                                             launch.outputs[0].as<Index>()};
      run_reduction(stream, grouping.layout(), reduction, launch.scratch);
    });
  };
  const auto step = std::make_shared<GroupStep>(std::move(signature), enqueue, ReductionLayout::scratch_bytes<Index>);
  return graph.add(step, {array, extremes}).front();
}

}  // namespace refocal::statistics
