#include "io/output/growing_files.hpp"

#include <algorithm>

namespace refocal {

std::optional<std::size_t> growing_axis(const Shape& shape) {
  const auto found = std::ranges::find(shape, 0);
  return found == shape.end() ? std::nullopt : std::optional<std::size_t>(found - shape.begin());
}

Index frame_bytes(ArraySpec spec) {
  if (const std::optional<std::size_t> axis = growing_axis(spec.shape)) spec.shape[*axis] = 1;
  return spec.bytes();
}

Shape growing_chunk(const ArraySpec& spec) {
  // Each checkpoint writes the last chunk again, so it is kept small.
  constexpr Index kChunkBytes = 512 * kKiB;
  constexpr Index kMaxFrames = 4096;
  Shape chunk = spec.shape;
  for (Index& extent : chunk) extent = std::max<Index>(extent, 1);
  if (const std::optional<std::size_t> axis = growing_axis(spec.shape))
    chunk[*axis] = std::clamp<Index>(kChunkBytes / ArraySpec{chunk, spec.dtype}.bytes(), 1, kMaxFrames);
  return chunk;
}

bool has_growing_coordinates(const OutputArray& output) {
  const std::optional<std::size_t> axis = growing_axis(output.spec.shape);
  return axis && !output.axes.empty() && output.axes[*axis].is_known() && output.axes[*axis].coordinates.empty();
}

}  // namespace refocal
