#include "engine/backends/cuda/kernel.cuh"
#include "engine/core/complex.hpp"
#include "ops/layout/transposition_cuda.hpp"

namespace refocal::cuda {

template <class T>
REFOCAL_ON_GPU void TransposeTiles<T>::operator()() const {
  constexpr int kLinesAtOnce = kBounds.threads / kSide;
  // The spare element puts those of a column in different banks.
  __shared__ std::array<std::array<T, kSide + 1>, kSide> tile;
  const int lane = threadIdx.x % kSide;
  const int first_line = threadIdx.x / kSide;
  for (Index next = blockIdx.x; next < layout.source_planes.count() * down * across; next += gridDim.x) {
    Index plane = next;
    const Index left = take_digit(plane, across) * kSide;
    const Index top = take_digit(plane, down) * kSide;
    const int width = static_cast<int>(std::min<Index>(layout.columns - left, Index{kSide}));
    const int height = static_cast<int>(std::min<Index>(layout.rows - top, Index{kSide}));

    const T* const source = from + layout.source_planes.offset(plane) + (top + lane) * layout.source_row_stride +
                            (left + first_line) * layout.source_column_stride;
    std::array<T, kSide / kLinesAtOnce> values{};
#pragma unroll
    for (int line = 0; line < kSide; line += kLinesAtOnce) {
      if (lane < height && first_line + line < width)
        values[line / kLinesAtOnce] = source[line * layout.source_column_stride];
    }
#pragma unroll
    for (int line = 0; line < kSide; line += kLinesAtOnce) tile[first_line + line][lane] = values[line / kLinesAtOnce];
    __syncthreads();

    T* const target = to + layout.target_planes.offset(plane) + (top + first_line) * layout.target_row_stride + left;
#pragma unroll
    for (int line = 0; line < kSide; line += kLinesAtOnce) {
      if (lane < width && first_line + line < height)
        target[line * layout.target_row_stride + lane] = tile[lane][first_line + line];
    }
    __syncthreads();
  }
}

REFOCAL_KERNEL(TransposeTiles<std::uint8_t>);
REFOCAL_KERNEL(TransposeTiles<std::uint16_t>);
REFOCAL_KERNEL(TransposeTiles<std::uint32_t>);
REFOCAL_KERNEL(TransposeTiles<std::uint64_t>);
REFOCAL_KERNEL(TransposeTiles<Complex<double>>);

}  // namespace refocal::cuda
