#include "ops/layout/padding.hpp"

#include "ops/layout/reframe.hpp"

namespace refocal {

ArrayId add_padding(Graph& graph, ArrayId array, const std::vector<Margins>& margins, Boundary boundary) {
  constexpr std::size_t kWindowsPerStep = 3;
  for (std::size_t axis = 0; axis < margins.size();) {
    Windowing windowing{graph.arrays[array]};
    for (; axis < margins.size() && windowing.windows.size() < kWindowsPerStep; ++axis) {
      const auto [before, after] = margins[axis];
      if (before + after > 0)
        windowing.windows.push_back({axis, {-before, 1, boundary}, before + windowing.input.shape[axis] + after});
    }
    if (!windowing.windows.empty()) array = graph.apply(make_reframe("pad", std::move(windowing)), array);
  }
  return array;
}

}  // namespace refocal
