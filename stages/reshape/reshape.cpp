#include "stages/reshape/reshape.hpp"

#include <numeric>

#include "engine/core/slice.hpp"
#include "engine/core/text.hpp"
#include "engine/live/flow.hpp"
#include "ops/layout/reshape.hpp"
#include "pipeline/endless_axis.hpp"

namespace refocal {
namespace {

/// Every whole number up to this is a double.
constexpr Index kLongestAxis = Index{1} << 53;

Shape read_new_shape(const Value& value, const ArraySpec& input) {
  Shape shape;
  for (const Value& item : as_items(value)) {
    if (item.number < -1 || item.number != std::floor(item.number))
      item.refuse("whole lengths, of which one may be -1");
    shape.push_back(as_integer(item, -1, kLongestAxis));
  }
  if (std::ssize(shape) > kMaxAxes) value.fail(text("shape has {} axes, and may have {}", shape.size(), kMaxAxes));
  if (std::ranges::count(shape, -1) > 1) value.fail("shape may have -1 only once");
  const std::string written = value.origin.show(shape);
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end()) {
    *open = 1;
    if (element_count(shape) == 0) value.fail(text("the -1 in a shape of {} could be any length", written));
    *open = input.elements() / element_count(shape);
  }
  if (element_count(shape) != input.elements()) {
    value.fail(text("a shape of {} cannot hold exactly the {} of {}{}", written, counted(input.elements(), "element"),
                    value.origin.show(input.shape),
                    open != shape.end() ? "; a select can drop what is left over" : ""));
  }
  return shape;
}

/// An axis that is split passes the coordinate of each part's first sample to the axis that counts the parts.
std::vector<Axis> reshaped_axes(const std::vector<Axis>& axes, const Shape& source, const Shape& target) {
  std::vector<Axis> result(target.size());
  if (element_count(source) == 0) return result;
  for (const auto& [from, to] : group_axes(source, target)) {
    if (from.size != 1 || to.size == 0) continue;
    const Index parts = target[to.begin];
    const Slice starts{
        .axis = static_cast<std::size_t>(from.begin), .step = source[from.begin] / parts, .count = parts};
    result[to.begin] = slice_axes(axes, {starts}).front();
  }
  return result;
}

/// Shortens the nominal length of a stream to one that the shape divides. The -1 must stand for the endless axis.
Index whole_groups(const Value& value, const Shape& input, std::size_t axis) {
  const std::vector<Value> items = as_items(value);
  const std::size_t open = std::ranges::find(items, -1, &Value::number) - items.begin();
  Shape shape;
  for (const Value& item : items) shape.push_back(std::max<Index>(as_integer(item, -1, kLongestAxis), 1));
  if (open == items.size() || element_count(shape, 0, open) != element_count(input, 0, axis))
    throw NeedsTheEnd("needs the stream's length, and a stream has no end; put the -1 where the frames are counted");
  const Index group = element_count(shape, open, shape.size());
  const Index frames = group / std::gcd(group, element_count(input, axis + 1, input.size()));
  // With a single group, its axis would pass for one of length 1.
  return input[axis] < 2 * frames ? input[axis] : input[axis] / frames * frames;
}

StageResult lower_reshape(const Variable& input, const Options& options, GraphBuilder& builder) {
  ArraySpec spec = builder.spec(input.array);
  if (const std::optional<std::size_t> axis = endless_axis(input.array, builder))
    spec.shape[*axis] = whole_groups(options["shape"], spec.shape, *axis);
  const Shape shape = read_new_shape(options["shape"], spec);
  // A chunk holds the later axes of each group whole, which the steps on either side may not be able to afford.
  builder.graph.suggest_pass_boundary();
  const ArrayId reshaped = builder.without_rounding(builder.apply(make_reshape(spec, shape), {input.array}));
  builder.graph.suggest_pass_boundary();
  return {reshaped, reshaped_axes(input.axes, spec.shape, shape)};
}

}  // namespace

StageType reshape_stage() {
  return {
      .type = "reshape",
      .group = "Reshaping",
      .summary = "Gives an array a new shape, and keeps its elements in their order.",
      .help =
          "Use it to split a long recording into groups of frames, or to join several stacks into one. Values are "
          "copied exactly.",
      .result = "the same values in the new shape",
      .options = {{.name = "shape",
                   .kind = Option::Kind::signed_per_axis,
                   .help =
                       "the shape of the whole result. One length may be -1, and is then worked out from the others",
                   .matlab_help = "the size of the result, as in RESHAPE. One length may be -1, in place of []",
                   .required = true}},
      .positional = {"shape"},
      .example = {"shape = [2, -1, 8]\n"},
      .see_also = {"transpose", "select"},
      .lower = lower_reshape,
      .keeps_values = true,
  };
}

}  // namespace refocal
