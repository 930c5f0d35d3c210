#include "pipeline/colour_check.hpp"

#include <ranges>

#include "engine/core/colour_axis.hpp"
#include "engine/core/text.hpp"

namespace refocal {
namespace {

/// The axis of colour, if no axis longer than 1 follows it.
std::optional<std::size_t> last_colour_axis(const Variable& input, const Shape& shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (input.axes[axis].name == kColourAxis) return axis;
    if (shape[axis] != 1) break;
  }
  return std::nullopt;
}

/// The transpose that makes frames of the colours.
const char* order_for_frames(const Origin& origin, const Shape& shape) {
  if (origin.column_major) return shape.size() > 2 ? "the order [2 3]" : "the order [2 1]";
  return shape.size() > 2 ? "order = [-3, -2]" : "order = [-1, -2]";
}

/// The cause, and the cure that serves every stage.
std::string colour_refusal(const Origin& origin, const Shape& shape) {
  return text(
      "this stage would work across the {} of {}, which holds colour samples, or frames that were saved as those; put "
      "a transpose with {} before it",
      origin.column_major ? "first dimension" : "last axis", origin.show(shape), order_for_frames(origin, shape));
}

}  // namespace

void refuse_colour_last(const Value& stage, const Variable& input, const GraphBuilder& builder) {
  const Shape shape = builder.spec(input.array).shape;
  if (last_colour_axis(input, shape)) stage.fail(colour_refusal(stage.origin, shape));
}

void refuse_place_of_planes(const Value& axes, const Variable& input, const GraphBuilder& builder) {
  const Shape shape = builder.spec(input.array).shape;
  const std::optional<std::size_t> colour = last_colour_axis(input, shape);
  if (!colour || *colour < 2) return;
  if (std::ranges::count(input.axes[*colour].attributes | std::views::values, kSavedAsPlanes) == 0) return;
  const std::vector<Value> items = as_items(axes);
  const auto names = [&](std::size_t axis) {
    return std::ranges::any_of(items, [&](const Value& item) {
      return item.kind == Value::Kind::number && item.number == static_cast<double>(axis);
    });
  };
  if (names(*colour - 2) == names(*colour - 1)) return;
  axes.fail(
      text("{} names y or x of {}, which was saved with its last axis before them; put a transpose with {} before this "
           "stage, or count y and x from the end",
           axes.key, axes.origin.show(shape), order_for_frames(axes.origin, shape)));
}

void refuse_colour_in(const Value& axes, const Variable& input, const GraphBuilder& builder) {
  refuse_place_of_planes(axes, input, builder);
  const Shape shape = builder.spec(input.array).shape;
  const std::optional<std::size_t> colour = last_colour_axis(input, shape);
  // A default cannot be told from -1, as a result's pipeline spells its defaults out.
  const auto is_last = [](const Value& item) { return item.is("auto") || item.number == -1; };
  if (!colour || std::ranges::none_of(as_items(axes), is_last)) return;
  const std::string refusal = colour_refusal(axes.origin, shape);
  if (axes.origin.column_major) axes.fail(refusal);
  axes.fail(text("{}, or set {} without -1. To work across them, call that axis {}", refusal, axes.key, *colour));
}

}  // namespace refocal
