#include "stages/transpose/transpose.hpp"

#include "ops/layout/rearrange.hpp"
#include "ops/reduce/reduce_step.hpp"

namespace refocal {
namespace {

void lower_transpose(const Options& options, ArrayLoader& /*loader*/, GraphBuilder& builder) {
  const ArraySpec input = builder.spec();
  const std::vector<std::size_t> last = as_axes(options["order"], input.rank());
  std::vector<std::size_t> order = other_axes(last, input.rank());
  order.insert(order.end(), last.begin(), last.end());
  std::vector<Slice> slices;
  std::vector<Axis> moved;
  for (const std::size_t axis : order) {
    slices.push_back({.axis = axis, .count = input.shape[axis]});
    moved.push_back(std::move(builder.axes[axis]));
  }
  builder.axes = std::move(moved);
  builder.apply(make_rearrange("transpose", input, slices));
  builder.convert_without_rounding();
}

}  // namespace

StageType transpose_stage() {
  using enum Option::Kind;
  return {
      .type = "transpose",
      .summary = "Reorders axes.",
      .options =
          {
              {.name = "order",
               .kind = axes,
               .help = "the axes that become the last ones, in that order",
               .fallback = Value::list_of({-1, -2})},
          },
      .example = "order = [-1, -2]\n",
      .lower = lower_transpose,
      .keeps_values = true,
  };
}

}  // namespace refocal
