#include "stages/reduce/reduce.hpp"

#include "engine/core/text.hpp"
#include "ops/layout/rearrange.hpp"
#include "ops/reduce/reduce_step.hpp"
#include "pipeline/colour_check.hpp"

namespace refocal {
namespace {

StageResult lower_reduce(const Variable& input, const Options& options, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(input.array);
  const Value& op = options["op"];
  const std::vector<std::size_t> axes = as_axes(options["axes"], spec.rank());
  refuse_place_of_planes(options["axes"], input, builder);
  const bool only_picks = op.is("max") || op.is("min");
  if (spec.dtype.complex && only_picks) {
    op.fail(
        text(R"x({} needs real input, not {}; put a map with expr = "abs(x)" before it)x", op.text, spec.dtype.name()));
  }
  if (std::ranges::any_of(axes, [&](std::size_t axis) { return spec.shape[axis] == 0; })) {
    options["axes"].fail(text("axes names an empty axis of {}", op.origin.show(spec.shape)));
  }
  const ArrayId samples = only_picks ? builder.without_rounding(input.array) : builder.to_working(input.array);
  StageResult result{
      builder.apply(make_reduction(op.text, options.choice<ReduceOp>("op"), builder.spec(samples), axes), {samples})};
  builder.graph.suggest_pass_boundary();
  if (options["keepdims"].flag)
    return {builder.apply(make_insert_axes(builder.spec(result.array), axes), {result.array}), input.axes};
  for (const std::size_t axis : other_axes(axes, spec.rank())) result.axes.push_back(input.axes[axis]);
  return result;
}

}  // namespace

StageType reduce_stage() {
  using enum Option::Kind;
  return {
      .type = "reduce",
      .group = "Reshaping",
      .summary = "Sums, averages or projects along some axes.",
      .result = "without those axes; the later ones move up",
      .options =
          {
              {.name = "op",
               .kind = choice,
               .help = R"(how the samples are joined. A NaN gives NaN, and `"max"` and `"min"` need real input)",
               .required = true,
               .words = {"sum", "mean", "max", "min"}},
              {.name = "axes", .kind = axes, .help = "to join along, and drop", .required = true},
              {.name = "keepdims",
               .kind = flag,
               .help = "keeps those axes with length 1, so that a `map` can join the result to the input",
               .fallback = Value::of(false)},
          },
      .positional = {"op", "axes"},
      .example = {"op = \"mean\"\naxes = [0]\n"},
      .see_also = {"demean", "select"},
      .lower = lower_reduce,
  };
}

}  // namespace refocal
