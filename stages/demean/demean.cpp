#include "stages/demean/demean.hpp"

#include "ops/elementwise/combine.hpp"
#include "ops/reduce/reduce_step.hpp"
#include "pipeline/working_axis.hpp"

namespace refocal {
namespace {

void lower_demean(const Options& options, ArrayLoader& /*loader*/, GraphBuilder& builder) {
  const std::vector<std::size_t> axes = as_axes_of(options["axes"], builder.spec().shape);
  builder.convert();
  const ArraySpec spec = builder.spec();
  const ArrayId means = builder.graph.apply(make_reduction("mean", ReduceOp::mean, spec, axes), builder.current);
  builder.graph.suggest_pass_boundary();
  builder.apply(make_combine("subtract", Combination::subtract, spec, other_axes(axes, spec.rank())), {means});
}

}  // namespace

StageType demean_stage() {
  using enum Option::Kind;
  return {
      .type = "demean",
      .summary = "Subtracts the mean: an offset along a trace, or a background across frames.",
      .options =
          {
              {.name = "axes", .kind = axes, .help = "to take the mean over", .fallback = Value::list_of({-1})},
          },
      .example = "axes = [0]\n",
      .lower = lower_demean,
  };
}

}  // namespace refocal
