#include "stages/reduce/reduce.hpp"

#include "engine/core/text.hpp"
#include "ops/reduce/reduce_step.hpp"

namespace refocal {
namespace {

void lower_reduce(const Options& options, ArrayLoader& /*loader*/, GraphBuilder& builder) {
  const ArraySpec input = builder.spec();
  const Value& op = options["op"];
  const std::vector<std::size_t> axes = as_axes(options["axes"], input.rank());
  if (input.dtype.complex && (op.is("max") || op.is("min"))) {
    op.fail(text(R"x({} needs real input, not {}; put a map with expr = "abs(x)" before it)x", op.text,
                 input.dtype.name()));
  }
  if (std::ranges::any_of(axes, [&](std::size_t axis) { return input.shape[axis] == 0; })) {
    options["axes"].fail(text("axes names an empty axis of {}", op.origin.show(input.shape)));
  }
  builder.convert();
  builder.apply(make_reduction(op.text, options.choice<ReduceOp>("op"), builder.spec(), axes));
  builder.graph.suggest_pass_boundary();
  std::vector<Axis> kept;
  for (const std::size_t axis : other_axes(axes, input.rank())) kept.push_back(std::move(builder.axes[axis]));
  builder.axes = std::move(kept);
}

}  // namespace

StageType reduce_stage() {
  using enum Option::Kind;
  return {
      .type = "reduce",
      .summary = "Joins the samples along some axes, and drops those: compounding, projections.",
      .options =
          {
              {.name = "op",
               .kind = choice,
               .help = "NaN propagates",
               .required = true,
               .words = {"sum", "mean", "max", "min"}},
              {.name = "axes", .kind = axes, .help = "to drop", .required = true},
          },
      .example = "op = \"mean\"\naxes = [0]\n",
      .lower = lower_reduce,
  };
}

}  // namespace refocal
