#include "stages/select/select.hpp"

#include "engine/core/text.hpp"
#include "pipeline/options/selection.hpp"

namespace refocal {
namespace {

StageResult lower_select(const Variable& input, const Options& options, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(input.array);
  const Value& index = options["index"];
  const auto [slices, clipped] =
      options["linear"].flag ? read_linear_selection(index, spec.shape) : read_selection(index, spec.shape);
  if (clipped) {
    builder.warnings.push_back(
        index.located(text("index reaches beyond its input of {}, and is cut short", index.origin.show(spec.shape))));
  }
  // One sample of an axis cannot be cut further, so the steps before would be asked for all of that axis at once.
  builder.graph.suggest_pass_boundary();
  const ArrayId selected = builder.apply(make_rearrange("select", spec, slices), {input.array});
  return {builder.without_rounding(selected), slice_axes(input.axes, slices)};
}

}  // namespace

StageType select_stage() {
  using enum Option::Kind;
  return {
      .type = "select",
      .group = "Reshaping",
      .summary = "Crops, decimates, reverses or picks a channel.",
      .help =
          "A range that is too long is cut short, with a warning. No value is rounded: the result is in single or "
          "double precision where that holds every value of the input's type, and 64-bit integers keep theirs.",
      .result = "what `index` picks of it",
      .options =
          {
              {.name = "index",
               .kind = selection,
               .help =
                   R"(NumPy's integers, slices and `...`, as text such as `"[..., ::2]"`. Python also takes what `numpy.s_` gives)",
               .matlab_help =
                   "subscripts as text, one a dimension. Each is a colon, a position, FIRST:LAST or FIRST:STEP:LAST. A "
                   "position is a number, end or end-N. Further dimensions are kept whole",
               .required = true},
              {.name = "linear",
               .kind = flag,
               .help = "a lone subscript runs along a vector, whichever axis that lies on, as in MATLAB",
               .matlab_help =
                   "a lone subscript runs along a vector, be it a row or a column. Giving one subscript sets this",
               .fallback = Value::of(false)},
          },
      .positional = {"index"},
      .example = {.options = "index = \"[..., 0:16:2, :]\"\n",
                  .matlab = "halved = refocal.select(rand(64, 48, 10, 'single'), '(:, 1:2:end)');\n"},
      .see_also = {"transpose", "reduce"},
      .lower = lower_select,
      .keeps_values = true,
  };
}

}  // namespace refocal
