#include "stages/demean/demean.hpp"

#include "stages/common/combine.hpp"
#include "stages/common/reduction.hpp"
#include "stages/common/working_axis.hpp"

namespace refocal {
namespace {

void lower_demean(const Options& options, ArrayLoader& /*loader*/, Lowering& lowering) {
  const std::vector<std::size_t> axes = as_axes_of(options["axes"], lowering.spec().shape);
  lowering.convert();
  const ArraySpec spec = lowering.spec();
  const ArrayId means = lowering.graph.apply(make_reduction("mean", Reduction::mean, spec, axes), lowering.current);
  lowering.graph.add_seam();
  lowering.apply(make_combine("subtract", Combination::subtract, spec, other_axes(axes, spec.rank())), {means});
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
