// A block brings a tile's samples into shared memory, and each thread keeps 4 rows of 16 bytes' worth of sums in
// registers. Taps are never padded with zeros, which would spread a NaN beyond the kernel's footprint.

#include <cuda_pipeline_primitives.h>

#include "engine/cuda/api.hpp"
#include "stages/convolve/filter_call.hpp"

namespace refocal::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kThreadRows = 4;
/// Taps along x that one unrolled loop takes.
constexpr int kSegment = 8;
/// What every GPU gives a block without being asked.
constexpr int kSharedBytes = 48 * 1024;

/// What one instruction loads.
template <class T>
struct alignas(16) Pack {
  static constexpr int kSize = 16 / sizeof(T);
  T values[kSize];
};

/// Consecutive values in registers.
template <class T, int kCount>
struct Run {
  static constexpr int kPacks = (kCount + Pack<T>::kSize - 1) / Pack<T>::kSize;
  Pack<T> packs[kPacks];

  __device__ explicit Run(const T* aligned) {
#pragma unroll
    for (int i = 0; i < kPacks; ++i) packs[i] = reinterpret_cast<const Pack<T>*>(aligned)[i];
  }

  __device__ T operator[](int i) const { return packs[i / Pack<T>::kSize].values[i % Pack<T>::kSize]; }
};

struct Tiling {
  /// Outputs in a tile.
  int width;
  int height;
  /// Taps in a block. Each block is summed apart, which bounds both shared memory and the rounding error.
  int block_columns;
  int block_rows;
  int patch_pitch;
  int tap_pitch;
  Index across;
  Index down;
  Index tiles;

  [[nodiscard]] REFOCAL_HD int patch_size() const { return patch_pitch * (height + block_rows - 1); }
};

template <class In, class Tap>
struct Sums {
  static constexpr int kColumns = Pack<In>::kSize;
  Product<In, Tap> values[kThreadRows][kColumns];

  /// Adds `tap_rows` rows of kTaps taps to the first `rows` rows of sums. Each row of samples is loaded once.
  template <int kTaps>
  __device__ void add_segment(const In* patch, const Tap* taps, const Tiling& tiling, int tap_rows, int rows) {
    for (int line = 0; line < rows + tap_rows - 1; ++line) {
      const Run<In, kColumns + kTaps - 1> samples(patch + line * tiling.patch_pitch);
#pragma unroll
      for (int row = 0; row < kThreadRows; ++row) {
        if (row > line || line - row >= tap_rows || row >= rows) continue;
        const Run<Tap, kTaps> weights(taps + (line - row) * tiling.tap_pitch);
#pragma unroll
        for (int k = 0; k < kTaps; ++k) {
#pragma unroll
          for (int i = 0; i < kColumns; ++i) add_product(values[row][i], samples[i + k], weights[k]);
        }
      }
    }
  }

  /// Picks the segment of `count` taps, or the longest.
  template <int kTaps = kSegment>
  __device__ void add_up_to(int count, const In* patch, const Tap* taps, const Tiling& tiling, int tap_rows, int rows) {
    if (count >= kTaps) return add_segment<kTaps>(patch, taps, tiling, tap_rows, rows);
    if constexpr (kTaps > 1) add_up_to<kTaps - 1>(count, patch, taps, tiling, tap_rows, rows);
  }

  __device__ void add(const Sums& other) {
#pragma unroll
    for (int row = 0; row < kThreadRows; ++row) {
#pragma unroll
      for (int i = 0; i < kColumns; ++i) add_product(values[row][i], other.values[row][i], RealOf<In>{1});
    }
  }

  __device__ void store(Product<In, Tap>* corner, const WindowedLayout& layout, int rows, int columns) const {
    using Wide = Pack<Product<In, Tap>>;
#pragma unroll
    for (int row = 0; row < kThreadRows; ++row) {
      if (row >= rows) break;
      auto* const line = corner + row * layout.y.output_stride;
      const bool wide = columns == kColumns && layout.x.output_stride == 1 && reinterpret_cast<Index>(line) % 16 == 0;
#pragma unroll
      for (int first = 0; first < kColumns; first += Wide::kSize) {
        Wide pack;
#pragma unroll
        for (int i = 0; i < Wide::kSize; ++i) {
          pack.values[i] = values[row][first + i];
          if (!wide && first + i < columns) line[(first + i) * layout.x.output_stride] = pack.values[i];
        }
        if (wide) *reinterpret_cast<Wide*>(line + first) = pack;
      }
    }
  }
};

/// A rectangle of samples or of taps.
struct Rectangle {
  Index top;
  Index left;
  int rows;
  int columns;
};

template <class In>
__device__ void fetch_patch(const In* plane, const WindowedLayout& layout, const Rectangle& wanted, In* patch,
                            int pitch) {
  const WindowedAxis::Stretch inside = layout.x.stretch(wanted.left, wanted.columns);
  for (int row = threadIdx.y; row < wanted.rows; row += blockDim.y) {
    const Index source = layout.y.locate(wanted.top + row);
    for (int column = threadIdx.x; column < wanted.columns; column += blockDim.x) {
      const bool in_order = column >= inside.begin && column < inside.end;
      const Index offset =
          in_order ? inside.origin + column * layout.x.input_stride : layout.x.locate(wanted.left + column);
      In* const target = patch + row * pitch + column;
      if (source == kNowhere || offset == kNowhere) {
        *target = In{};
      } else {
        __pipeline_memcpy_async(target, plane + source + offset, sizeof(In));
      }
    }
  }
}

template <class Tap>
__device__ void fetch_taps(const Tap* plane, Index plane_pitch, const Rectangle& block, Tap* taps, int pitch) {
  for (int row = threadIdx.y; row < block.rows; row += blockDim.y) {
    for (int column = threadIdx.x; column < block.columns; column += blockDim.x) {
      __pipeline_memcpy_async(taps + row * pitch + column,
                              plane + (block.top + row) * plane_pitch + block.left + column, sizeof(Tap));
    }
  }
}

__device__ int at_most(Index count, int limit) { return count < limit ? static_cast<int>(count) : limit; }

template <class In, class Tap>
__global__ void __launch_bounds__(kThreads)
    filter_tiles(REFOCAL_IN_PLACE const FilterChunk<In, Tap> chunk, const Tiling tiling) {
  extern __shared__ Pack<float> shared[];
  In* const patch = reinterpret_cast<In*>(shared);
  Tap* const taps = reinterpret_cast<Tap*>(patch + tiling.patch_size());
  const WindowedLayout& layout = chunk.layout;
  const int own_top = threadIdx.y * kThreadRows;
  const int own_left = threadIdx.x * Pack<In>::kSize;

  for (Index next = blockIdx.x; next < tiling.tiles; next += gridDim.x) {
    Index rest = next;
    const Index left = take_digit(rest, tiling.across) * tiling.width;
    const Index top = take_digit(rest, tiling.down) * tiling.height;
    const Index z = take_digit(rest, layout.z.outputs);
    const WindowedLayout::Offsets box = layout.box_offsets(rest);
    const int width = at_most(layout.x.outputs - left, tiling.width);
    const int height = at_most(layout.y.outputs - top, tiling.height);
    const int own_rows = own_left < width ? at_most(height - own_top, kThreadRows) : 0;

    Sums<In, Tap> total{};
    for (Index kz = 0; kz < layout.z.taps; ++kz) {
      const Index plane = add_offsets(box.input, layout.z.locate(z + kz));
      for (Index ky = 0; ky < layout.y.taps && plane != kNowhere; ky += tiling.block_rows) {
        for (Index kx = 0; kx < layout.x.taps; kx += tiling.block_columns) {
          const Rectangle block{ky, kx, at_most(layout.y.taps - ky, tiling.block_rows),
                                at_most(layout.x.taps - kx, tiling.block_columns)};
          __syncthreads();
          fetch_patch(chunk.input + plane, layout,
                      {top + ky, left + kx, height + block.rows - 1, width + block.columns - 1}, patch,
                      tiling.patch_pitch);
          fetch_taps(chunk.taps + kz * layout.y.taps * layout.x.taps, layout.x.taps, block, taps, tiling.tap_pitch);
          __pipeline_commit();
          __pipeline_wait_prior(0);
          __syncthreads();
          Sums<In, Tap> sums{};
          for (int k = 0; k < block.columns && own_rows > 0; k += kSegment) {
            sums.add_up_to(block.columns - k, patch + own_top * tiling.patch_pitch + own_left + k, taps + k, tiling,
                           block.rows, own_rows);
          }
          total.add(sums);
        }
      }
    }
    total.store(chunk.output + box.output + z * layout.z.output_stride + (top + own_top) * layout.y.output_stride +
                    (left + own_left) * layout.x.output_stride,
                layout, own_rows, at_most(width - own_left, Pack<In>::kSize));
  }
}

template <class In, class Tap>
void launch(cudaStream_t stream, const FilterChunk<In, Tap>& chunk) {
  constexpr Index kSample = sizeof(In);
  constexpr Index kTap = sizeof(Tap);
  const WindowedLayout& layout = chunk.layout;
  // With few rows, as for one long signal, the threads go along x instead.
  int threads_down = 8;
  while (threads_down > 1 && layout.y.outputs <= Index{threads_down / 2} * kThreadRows) threads_down /= 2;
  const dim3 threads(kThreads / threads_down, threads_down);

  const Index width = Index{threads.x} * Pack<In>::kSize;
  const Index height = std::min(layout.y.outputs, Index{threads_down} * kThreadRows);
  const Index columns = std::min(layout.x.taps, layout.y.taps == 1 ? 512 / kSample : 32);
  const Index patch_pitch = width + round_up(columns - 1, Pack<In>::kSize);
  const Index tap_pitch = round_up(columns, Pack<Tap>::kSize);
  const Index bytes_a_tap_row = patch_pitch * kSample + tap_pitch * kTap;
  const Index bytes_beside = (height - 1) * patch_pitch * kSample;
  const Index rows = std::min(layout.y.taps, (kSharedBytes - bytes_beside) / bytes_a_tap_row);

  const auto small = [](Index value) { return static_cast<int>(value); };
  const Index across = ceil_div(layout.x.outputs, width);
  const Index down = ceil_div(layout.y.outputs, height);
  const Tiling tiling{small(width),
                      small(height),
                      small(columns),
                      small(rows),
                      small(patch_pitch),
                      small(tap_pitch),
                      across,
                      down,
                      layout.boxes * layout.z.outputs * down * across};
  filter_tiles<<<grid_for(tiling.tiles), threads, bytes_beside + rows * bytes_a_tap_row, stream>>>(chunk, tiling);
  REFOCAL_CUDA(cudaGetLastError());
}

}  // namespace

void filter_directly(refocal::Stream& stream, const FilterCall& call) {
  call.visit([&](const auto& chunk) { launch(handle_of(stream), chunk); });
}

}  // namespace refocal::cuda
