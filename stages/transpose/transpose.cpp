#include "stages/transpose/transpose.hpp"

#include "ops/layout/rearrange.hpp"
#include "ops/reduce/reduce_step.hpp"
#include "pipeline/colour_check.hpp"

namespace refocal {
namespace {

StageResult lower_transpose(const Variable& input, const Options& options, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(input.array);
  const std::vector<std::size_t> last = as_axes(options["order"], spec.rank());
  // The default is meant to swap the axes of a frame. Any other order is how colour is moved.
  if (spec.rank() > 2 && last == std::vector{spec.rank() - 1, spec.rank() - 2})
    refuse_colour_in(options["order"], input, builder);
  std::vector<std::size_t> order = other_axes(last, spec.rank());
  order.insert(order.end(), last.begin(), last.end());
  std::vector<Slice> slices;
  std::vector<Axis> moved;
  for (const std::size_t axis : order) {
    slices.push_back({.axis = axis, .count = spec.shape[axis]});
    moved.push_back(input.axes[axis]);
  }
  const ArrayId transposed = builder.apply(make_rearrange("transpose", spec, slices), {input.array});
  return {builder.without_rounding(transposed), std::move(moved)};
}

}  // namespace

StageType transpose_stage() {
  using enum Option::Kind;
  return {
      .type = "transpose",
      .group = "Reshaping",
      .summary = "Changes the order of the axes.",
      .help = "By default it swaps the last two axes. Complex values are not conjugated.",
      .result = "the same values with the axes in the new order",
      .options =
          {
              {.name = "order",
               .kind = axes,
               .help = "the axes that become the last ones of the result, in that order. Any other axes stay in front, "
                       "in their old order",
               .matlab_help = "the new order, as in PERMUTE. Dimensions that it leaves out follow in their old order",
               .fallback = Value::list_of({-1, -2})},
          },
      .positional = {"order"},
      .example = {"order = [-1, -2]\n"},
      .see_also = {"select"},
      .lower = lower_transpose,
      .keeps_values = true,
  };
}

}  // namespace refocal
