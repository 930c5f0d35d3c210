#include "ops/layout/windowing.hpp"

#include <algorithm>

#include "engine/core/error.hpp"

namespace refocal {
namespace {

/// A last axis shorter than this, such as colour, would leave most of a kernel's tile idle.
constexpr Index kShortestRow = 16;

struct Dimension {
  WindowedAxis axis;
  bool windowed = false;
};

/// The chunk's axes, fastest first, with each run of those that have no window merged into one.
std::vector<Dimension> dimensions_of(const Windowing& windowing, const Launch& launch) {
  const Region& loaded = launch.inputs[0].region;
  const Shape input_strides = dense_strides(shape_of(loaded));
  const Shape output_strides = dense_strides(shape_of(launch.domain));
  std::vector<Dimension> dimensions;
  for (std::size_t axis = loaded.size(); axis-- > 0;) {
    const Interval outputs = launch.domain[axis];
    const auto found = std::ranges::find(windowing.windows, axis, &AxisWindow::axis);
    if (found != windowing.windows.end()) {
      const Window& window = found->window;
      dimensions.push_back(
          {{outputs.size, window.taps, input_strides[axis], output_strides[axis], outputs.begin + window.offset,
            windowing.input.shape[axis], window.boundary, loaded[axis].begin, loaded[axis].size},
           true});
      continue;
    }
    if (dimensions.empty() || dimensions.back().windowed) {
      dimensions.push_back({{.input_stride = input_strides[axis], .output_stride = output_strides[axis]}});
    }
    WindowedAxis& merged = dimensions.back().axis;
    merged.extent = merged.loaded_size = merged.outputs *= outputs.size;
  }
  return dimensions;
}

}  // namespace

Signature Windowing::signature(std::string name, DType result) const {
  REFOCAL_CHECK(windows.size() <= 3 && std::ranges::is_sorted(windows, {}, &AxisWindow::axis));
  Signature signature = Signature::elementwise(std::move(name), input.shape, result);
  for (const auto& [axis, window, outputs] : windows) {
    signature.domain.at(axis).extent = outputs;
    signature.inputs[0].at(axis).window = window;
  }
  return signature;
}

WindowedLayout Windowing::layout(const Launch& launch, Spare spare) const {
  WindowedLayout layout;
  const std::array places{&layout.x, &layout.y, &layout.z};
  std::size_t spares = spare == Spare::filled ? places.size() - windows.size() : 0;
  std::size_t placed = 0;
  std::size_t batched = 0;
  for (const auto& [axis, windowed] : dimensions_of(*this, launch)) {
    if (windowed || (spares > 0 && (placed > 0 || axis.outputs >= kShortestRow))) {
      *places.at(placed++) = axis;
      spares -= windowed ? 0 : 1;
    } else {
      layout.batch_axes.at(batched++) = {axis.outputs, {axis.input_stride, axis.output_stride}};
      layout.boxes *= axis.outputs;
    }
  }
  return layout;
}

}  // namespace refocal
