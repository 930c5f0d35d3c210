#include "ops/layout/strided_copy.hpp"

#include <optional>

#include "engine/core/complex.hpp"
#include "ops/for_each_row.hpp"
#include "ops/layout/strided_copy_kernel.hpp"
#include "ops/layout/transposition.hpp"
#include "ops/layout/transposition_cuda.hpp"

namespace refocal {
namespace {

/// Finds whether the source runs fastest along another axis than the target, and both are long enough for tiles.
std::optional<Transposition> as_transposition(Shape box, const Shape& strides) {
  constexpr Index kShortestSide = 16;
  std::optional<std::size_t> across;
  std::optional<std::size_t> down;
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    if (box[axis] == 1) continue;
    across = axis;
    if (!down || std::abs(strides[axis]) <= std::abs(strides[*down])) down = axis;
  }
  if (!across || !down || across == down || std::min(box[*across], box[*down]) < kShortestSide) return std::nullopt;
  const Shape dense = dense_strides(box);
  const Index rows = std::exchange(box[*down], 1);
  const Index columns = std::exchange(box[*across], 1);
  return Transposition{{box, strides}, {box, dense}, rows, columns, strides[*down], strides[*across], dense[*down]};
}

template <class T>
void transpose_on_cpu(Executor& executor, const Transposition& layout, const T* from, T* to) {
  constexpr Index kSide = 32;
  constexpr Index kTaskWidth = 16 * kSide;
  const Index down = ceil_div(layout.rows, kSide);
  const auto copy_strip = [=](Index strip, Index left, Index right) {
    const Index top = take_digit(strip, down) * kSide;
    const Index height = std::min(kSide, layout.rows - top);
    const T* const source = from + layout.source_planes.offset(strip) + top * layout.source_row_stride;
    T* const target = to + layout.target_planes.offset(strip) + top * layout.target_row_stride;
    // Lines that lie a power of two apart evict each other from the cache, so each is visited once, through a copy.
    std::array<std::array<T, kSide>, kSide> tile{};
    for (; left < right; left += kSide) {
      const Index width = std::min(kSide, right - left);
      for (Index column = 0; column < width; ++column) {
        const T* const line = source + (left + column) * layout.source_column_stride;
        for (Index row = 0; row < height; ++row) tile[row][column] = line[row * layout.source_row_stride];
      }
      for (Index row = 0; row < height; ++row)
        std::copy_n(tile[row].begin(), width, target + row * layout.target_row_stride + left);
    }
  };
  cpu::for_each_segment(executor, layout.source_planes.count() * down, layout.columns, kTaskWidth, copy_strip);
}

template <class T>
void copy_elements(Stream& stream, const Shape& box, const Shape& strides, const T* from, T* to) {
  const std::optional<Transposition> transposition = as_transposition(box, strides);
  if (!transposition) {
    const StridedIndex strided(box, strides);
    return for_each_row(stream, strided.rows(), strided.columns(), StridedCopyKernel<T>{strided, from, to});
  }
  if constexpr (kBuiltWithCuda) {
    if (stream.backend() == Backend::cuda) return cuda::transpose(stream, *transposition, from, to);
  }
  dynamic_cast<cpu::Stream&>(stream).post(
      [layout = *transposition, from, to](Executor& executor) { transpose_on_cpu(executor, layout, from, to); });
}

}  // namespace

void copy_strided(Stream& stream, const Shape& box, const Shape& strides, Index element_bytes, const std::byte* from,
                  std::byte* to) {
  const auto copy_as = [&]<class T>(T) {
    copy_elements(stream, box, strides, reinterpret_cast<const T*>(from), reinterpret_cast<T*>(to));
  };
  switch (element_bytes) {
    case 1: return copy_as(std::uint8_t{});
    case 2: return copy_as(std::uint16_t{});
    case 4: return copy_as(std::uint32_t{});
    case 8: return copy_as(std::uint64_t{});
    default: return copy_as(Complex<double>{});
  }
}

}  // namespace refocal
