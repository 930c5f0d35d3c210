#include "pipeline/working_axis.hpp"

#include "ops/layout/rearrange.hpp"

namespace refocal {
namespace {

void swap_with_last_axis(GraphBuilder& builder, std::size_t axis) {
  const ArraySpec input = builder.spec();
  if (axis + 1 == input.rank()) return;
  std::vector<Slice> slices = whole_slices(input.shape);
  std::swap(slices[axis], slices.back());
  builder.apply(make_rearrange("transpose", input, slices));
  std::swap(builder.axes[axis], builder.axes.back());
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
  return {.name = "axis", .kind = Option::Kind::axes, .help = "along the traces", .fallback = Value::of(-1.0)};
}

void lower_along_axis(decltype(StageType::lower) lower, const Options& options, ArrayLoader& loader,
                      GraphBuilder& builder) {
  // The stage has its own words for an input without axes.
  if (builder.spec().rank() == 0) return lower(options, loader, builder);
  const std::vector<std::size_t> axes = as_axes_of(options["axis"], builder.spec().shape);
  if (axes.size() != 1) options["axis"].refuse("one axis");
  swap_with_last_axis(builder, axes.front());
  lower(options, loader, builder);
  swap_with_last_axis(builder, axes.front());
}

}  // namespace refocal
