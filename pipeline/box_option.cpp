#include "pipeline/box_option.hpp"

#include "engine/core/text.hpp"
#include "pipeline/colour_check.hpp"

namespace refocal {
namespace {

constexpr Index kLongestSide = Index{1} << 40;

}  // namespace

Option box_option(std::string name, const std::string& what) {
  return {.name = std::move(name),
          .kind = Option::Kind::per_axis,
          .help = what + ": one number for the last two axes, or a list for the last axes",
          .matlab_help = what + ": one number for the first two dimensions, or a vector for the first dimensions",
          .required = true};
}

std::vector<Value> for_last_axes(const Value& value, const Variable& input, const GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(input.array);
  if (value.kind == Value::Kind::list) {
    if (value.items.empty()) value.fail(text("{} is an empty list", value.key));
    require_axes(value, text("{} = {}", value.key, value.describe()), value.items.size(), spec);
    return value.items;
  }
  require_axes(value, value.key, 1, spec);
  refuse_colour_last(value, input, builder);
  std::vector<Value> items(std::min<std::size_t>(spec.rank(), 2), value);
  return items;
}

Shape read_box_sides(const Value& value, const Variable& input, const GraphBuilder& builder) {
  const std::vector<Value> items = for_last_axes(value, input, builder);
  Shape sides(builder.spec(input.array).rank() - items.size(), 1);
  for (const Value& item : items) {
    if (item.number != std::floor(item.number)) item.refuse("a whole number of samples");
    sides.push_back(as_integer(item, 1, kLongestSide));
  }
  return sides;
}

}  // namespace refocal
