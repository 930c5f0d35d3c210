#include "stages/demean/demean.hpp"

#include "ops/elementwise/combine.hpp"
#include "ops/reduce/reduce_step.hpp"
#include "pipeline/colour_check.hpp"
#include "pipeline/working_axis.hpp"

namespace refocal {
namespace {

StageResult lower_demean(const Variable& input, const Options& options, GraphBuilder& builder) {
  const ArrayId samples = builder.to_working(input.array);
  const ArraySpec spec = builder.spec(samples);
  refuse_colour_in(options["axes"], input, builder);
  const std::vector<std::size_t> axes = as_axes_of(options["axes"], spec.shape);
  const ArrayId means = builder.apply(make_reduction("mean", ReduceOp::mean, spec, axes), {samples});
  builder.graph.suggest_pass_boundary();
  const auto subtract = make_combine("subtract", Combination::subtract, spec, other_axes(axes, spec.rank()));
  return {builder.apply(subtract, {samples, means}), input.axes};
}

}  // namespace

StageType demean_stage() {
  using enum Option::Kind;
  return {
      .type = "demean",
      .group = "Filtering",
      .summary = "Subtracts the mean, to remove a signal's offset or the background that frames share.",
      .options =
          {{.name = "axes", .kind = axes, .help = "the axes to take the mean over", .fallback = Value::list_of({-1})}},
      .positional = {"axes"},
      .example = {"axes = [0]\n"},
      .see_also = {"reduce"},
      .lower = lower_demean,
      .cancels = Cancellation::possible,
  };
}

}  // namespace refocal
