#include "stages/select/select.hpp"

#include <ranges>

#include "engine/core/text.hpp"
#include "engine/live/flow.hpp"
#include "pipeline/endless_axis.hpp"
#include "pipeline/options/selection.hpp"

namespace refocal {
namespace {

Selection selection_of(const Options& options, const Shape& shape) {
  return options["linear"].flag ? read_linear_selection(options["index"], shape)
                                : read_selection(options["index"], shape);
}

/// Does the part of a selection that a window cannot express along a stream's endless axis: it picks a fixed range of
/// frames, or holds back the last ones. `slice` becomes what is left to do.
ArrayId select_from_stream(ArrayId array, Slice& slice, const Options& options, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(array);
  const auto slice_for = [&](Index length) {
    Shape shape = spec.shape;
    shape[slice.axis] = length;
    return selection_of(options, shape).slices[slice.axis];
  };
  constexpr Index kLong = Index{1} << 58;
  const Slice open = slice_for(kLong);
  const Slice longer = slice_for(2 * kLong);
  if (open.first != longer.first || open.step < 0)
    throw NeedsTheEnd("counts from the stream's last frame, and a stream has no end; count from its first");
  if (open.count == longer.count) {
    if (slice.count < open.count) options["index"].fail("index picks more frames than a stream can keep");
    const ArrayId head = add_head(array, {slice.first, slice.count}, slice.step, builder);
    slice = {.axis = slice.axis, .count = slice.count, .dropped = slice.dropped};
    return head;
  }
  const Index shortest =
      *std::ranges::partition_point(std::views::iota(kLong - open.step, kLong + 1),
                                    [&](Index length) { return slice_for(length).count < open.count; });
  const Index held_back = shortest - (open.first + (open.count - 1) * open.step + 1);
  if (held_back == 0) return array;
  std::vector<Slice> shortened = whole_slices(spec.shape);
  shortened[slice.axis].count -= held_back;
  return builder.apply(make_rearrange("select", spec, shortened), {array});
}

StageResult lower_select(const Variable& input, const Options& options, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(input.array);
  const Value& index = options["index"];
  auto [slices, clipped] = selection_of(options, spec.shape);
  std::vector<Axis> axes = slice_axes(input.axes, slices);
  ArrayId array = input.array;
  if (const std::optional<std::size_t> axis = endless_axis(array, builder))
    array = select_from_stream(array, slices[*axis], options, builder);
  if (clipped) {
    builder.warnings.push_back(
        index.located(text("index reaches beyond its input of {}, and is cut short", index.origin.show(spec.shape))));
  }
  // One sample of an axis cannot be cut further, so the steps before would be asked for all of that axis at once.
  builder.graph.suggest_pass_boundary();
  const ArrayId selected = builder.apply(make_rearrange("select", builder.spec(array), slices), {array});
  return {builder.without_rounding(selected), std::move(axes)};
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
