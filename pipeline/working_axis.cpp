#include "pipeline/working_axis.hpp"

#include "ops/layout/rearrange.hpp"
#include "pipeline/colour_check.hpp"

namespace refocal {
namespace {

Variable swapped_with_last_axis(Variable variable, std::size_t axis, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(variable.array);
  if (axis + 1 == spec.rank()) return variable;
  std::vector<Slice> slices = whole_slices(spec.shape);
  std::swap(slices[axis], slices.back());
  std::swap(variable.axes[axis], variable.axes.back());
  return {builder.apply(make_rearrange("transpose", spec, slices), {variable.array}), std::move(variable.axes)};
}

}  // namespace

std::vector<std::size_t> as_axes_of(const Value& value, const Shape& shape) {
  if (!value.is("auto")) return as_axes(value, shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1) return {axis};
  }
  return as_axes({.kind = Value::Kind::number, .number = -1, .key = value.key, .origin = value.origin}, shape.size());
}

Option axis_option() {
  return {.name = "axis",
          .kind = Option::Kind::axes,
          .help = "the axis that each signal runs along",
          .fallback = Value::of(-1.0)};
}

std::size_t working_axis_of(const Variable& input, const Options& options, GraphBuilder& builder) {
  refuse_colour_in(options["axis"], input, builder);
  const std::vector<std::size_t> axes = as_axes_of(options["axis"], builder.spec(input.array).shape);
  if (axes.size() != 1) options["axis"].refuse("one axis");
  return axes.front();
}

StageResult lower_along_axis(LowerFunction lower, const Variable& input, const Options& options,
                             GraphBuilder& builder) {
  const Shape shape = builder.spec(input.array).shape;
  // The stage has its own words for an input without axes.
  if (shape.empty()) return lower(input, options, builder);
  const std::size_t axis = working_axis_of(input, options, builder);
  StageResult result = lower(swapped_with_last_axis(input, axis, builder), options, builder);
  Variable back = swapped_with_last_axis(builder.with_axes(result.array, std::move(result.axes)), axis, builder);
  return {back.array, std::move(back.axes), std::move(result.readings)};
}

}  // namespace refocal
