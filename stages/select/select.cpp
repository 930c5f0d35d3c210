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
      .summary = "Picks a part of an array: a crop, every nth sample, one channel, or the reverse order.",
      .help =
          "A range that reaches beyond the array is shortened, with a warning. Values are copied exactly. The result "
          "is in single or double precision, whichever holds every value of the input's type, and 64-bit integers keep "
          "their type.",
      .result = "the part that `index` picks",
      .options =
          {
              {.name = "index",
               .kind = selection,
               .help =
                   R"(the part to keep, as text in NumPy's notation of integers, slices and `...`, such as `"[..., )"
                   R"(::2]"`. In Python you can also pass what `numpy.s_` gives)",
               .matlab_help = "the part to keep, as text with one subscript for each dimension. Each is a colon, a "
                              "position, FIRST:LAST or FIRST:STEP:LAST. A position is a number, end or end-N. Further "
                              "dimensions are kept whole",
               .required = true},
              {.name = "linear",
               .kind = flag,
               .help = "lets a single subscript run along a vector, whether that is a row or a column, as in MATLAB",
               .matlab_help = "lets a single subscript run along a vector, whether that is a row or a column. Giving "
                              "one subscript sets this",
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
