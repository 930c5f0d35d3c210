#include "ops/axis_lists.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "stages/reduce/deviation_kernels.hpp"
#include "stages/reduce/group_step.hpp"
#include "stages/reduce/statistics.hpp"

namespace refocal::statistics {
namespace {

std::shared_ptr<const Step> make_deviation_root(const ArraySpec& means, Index members, Index ddof) {
  Signature signature = Signature::elementwise("std", means.shape, {means.dtype.scalar});
  signature.inputs.push_back(signature.inputs[0]);
  signature.position_free = true;
  const auto enqueue = [dtype = means.dtype, members, ddof](Stream& stream, const Launch& launch) {
    visit_working(dtype, [&]<class T>(T) {
      const StandardDeviationKernel<T> kernel{
          launch.inputs[0].as<InDouble<T>>(), launch.inputs[1].as<double>(), static_cast<double>(members),
          static_cast<double>(std::max<Index>(members - ddof, 0)), launch.outputs[0].as<RealOf<T>>()};
      for_each_row(stream, 1, element_count(shape_of(launch.domain)), kernel);
    });
  };
  return std::make_shared<GroupStep>(std::move(signature), enqueue);
}

}  // namespace

std::shared_ptr<const Step> make_deviation_sums(const ArraySpec& input, const std::vector<std::size_t>& axes) {
  Signature signature = reduction_signature("deviations", input, axes, Accumulation::sum);
  const std::vector<std::size_t> kept = signature.outputs[0].axes;
  signature.inputs.push_back(following(kept));
  signature.outputs[0].dtype.scalar = Scalar::float64;
  signature.outputs.push_back({{Scalar::float64}, kept, Accumulation::sum});
  const auto enqueue = [dtype = input.dtype, kept](Stream& stream, const Launch& launch) {
    const Grouping grouping(shape_of(launch.domain), kept);
    visit_working(dtype, [&]<class T>(T) {
      const DeviationReduction<T> reduction{grouping.of<T>(launch.inputs[0]), launch.inputs[1].as<T>(),
                                            launch.outputs[0].as<InDouble<T>>(), launch.outputs[1].as<double>()};
      run_reduction(stream, grouping.layout(), reduction, launch.scratch);
    });
  };
  return std::make_shared<GroupStep>(std::move(signature), enqueue,
                                     ReductionLayout::scratch_bytes<DeviationReduction<Complex<double>>::Total>);
}

ArrayId add_standard_deviation(Graph& graph, ArrayId array, const std::vector<std::size_t>& axes, Index ddof) {
  const ArraySpec input = graph.arrays[array];
  const ArrayId means = graph.apply(make_reduction("mean", ReduceOp::mean, input, axes), array);
  graph.suggest_pass_boundary();
  const std::vector<ArrayId> sums = graph.add(make_deviation_sums(input, axes), {array, means});
  graph.suggest_pass_boundary();
  const Index members = element_count(extents_of(input.shape, axes));
  return graph.add(make_deviation_root(graph.arrays[means], members, ddof), sums).front();
}

}  // namespace refocal::statistics
