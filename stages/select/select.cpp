#include "stages/select/select.hpp"

#include "engine/core/text.hpp"
#include "pipeline/options/selection.hpp"

namespace refocal {
namespace {

void lower_select(const Options& options, ArrayLoader& /*loader*/, GraphBuilder& builder) {
  const ArraySpec input = builder.spec();
  const Value& index = options["index"];
  const auto [slices, clipped] =
      options["linear"].flag ? read_linear_selection(index, input.shape) : read_selection(index, input.shape);
  if (clipped) {
    builder.warnings.push_back(
        index.located(text("index reaches beyond its input of {}, and is cut short", index.origin.show(input.shape))));
  }
  // One sample of an axis cannot be cut further, so the steps before would be asked for all of that axis at once.
  builder.graph.suggest_pass_boundary();
  builder.apply(make_rearrange("select", input, slices));
  builder.convert_without_rounding();
  builder.axes = slice_axes(builder.axes, slices);
}

}  // namespace

StageType select_stage() {
  using enum Option::Kind;
  return {
      .type = "select",
      .summary = "Crops, decimates, reverses or picks a channel.",
      .options =
          {
              {.name = "index", .kind = selection, .help = "subscripts, as in NumPy", .required = true},
              {.name = "linear",
               .kind = flag,
               .help = "a lone subscript runs along a vector, whichever axis that lies on, as in MATLAB",
               .fallback = Value::of(false)},
          },
      .example = "index = \"[..., 0:16:2, :]\"\n",
      .lower = lower_select,
      .keeps_values = true,
  };
}

}  // namespace refocal
