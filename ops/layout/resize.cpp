#include "ops/layout/resize.hpp"

#include "ops/layout/reframe.hpp"

namespace refocal {

ArrayId add_resize(Graph& graph, ArrayId array, const Shape& shape, Boundary boundary) {
  Windowing windowing{graph.arrays[array]};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != windowing.input.shape[axis])
      windowing.windows.push_back({axis, {.boundary = boundary}, shape[axis]});
  }
  if (windowing.windows.empty()) return array;
  const char* const name = element_count(shape) > windowing.input.elements() ? "pad" : "crop";
  return graph.apply(make_reframe(name, std::move(windowing)), array);
}

ArrayId add_mirror_images(Graph& graph, ArrayId array, const std::vector<std::size_t>& axes) {
  Shape shape = graph.arrays[array].shape;
  for (const std::size_t axis : axes) shape[axis] *= 2;
  return add_resize(graph, array, shape, Boundary::symmetric);
}

ArrayId add_shift(Graph& graph, ArrayId array, std::size_t axis, Index offset, Boundary boundary) {
  if (offset == 0) return array;
  const ArraySpec spec = graph.arrays[array];
  const AxisWindow window{axis, {.offset = offset, .boundary = boundary}, spec.shape[axis]};
  return graph.apply(make_reframe("shift", {spec, {window}}), array);
}

}  // namespace refocal
