#include "ops/fft/transform_axes.hpp"

#include "ops/fft/transform.hpp"

namespace refocal {

ArrayId add_transforms(Graph& graph, ArrayId array, std::vector<std::size_t> axes, FftKind kind) {
  std::ranges::sort(axes);
  if (kind == FftKind::forward) std::ranges::reverse(axes);
  for (const std::size_t axis : axes) {
    if (graph.arrays[array].shape[axis] > 1)
      array = graph.apply(make_transform(graph.arrays[array], axis, kind), array);
  }
  return array;
}

}  // namespace refocal
