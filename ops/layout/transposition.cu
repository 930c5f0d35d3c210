#include "engine/backends/cuda/api.hpp"
#include "engine/core/complex.hpp"
#include "ops/layout/transposition.hpp"

namespace refocal::cuda {
namespace {

constexpr int kTransposeThreads = 256;

template <class T>
constexpr int kTileSide = sizeof(T) <= 4 ? 64 : 32;

template <class T>
__global__ void __launch_bounds__(kTransposeThreads)
    transpose_tiles(REFOCAL_IN_PLACE const Transposition layout, Index across, Index down, const T* __restrict__ from,
                    T* __restrict__ to) {
  constexpr int kSide = kTileSide<T>;
  constexpr int kLinesAtOnce = kTransposeThreads / kSide;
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

}  // namespace

template <class T>
void transpose(refocal::Stream& stream, const Transposition& layout, const T* from, T* to) {
  const Index across = ceil_div(layout.columns, kTileSide<T>);
  const Index down = ceil_div(layout.rows, kTileSide<T>);
  transpose_tiles<<<grid_for(layout.source_planes.count() * down * across), kTransposeThreads, 0, handle_of(stream)>>>(
      layout, across, down, from, to);
  REFOCAL_CUDA(cudaGetLastError());
}

template void transpose(refocal::Stream&, const Transposition&, const std::uint8_t*, std::uint8_t*);
template void transpose(refocal::Stream&, const Transposition&, const std::uint16_t*, std::uint16_t*);
template void transpose(refocal::Stream&, const Transposition&, const std::uint32_t*, std::uint32_t*);
template void transpose(refocal::Stream&, const Transposition&, const std::uint64_t*, std::uint64_t*);
template void transpose(refocal::Stream&, const Transposition&, const Complex<double>*, Complex<double>*);

}  // namespace refocal::cuda
