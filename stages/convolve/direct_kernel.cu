// A block brings a tile's samples into shared memory, and each thread keeps 4 rows of 64 bytes' worth of sums in
// registers. Taps are never padded with zeros, which would spread a NaN beyond the kernel's footprint.

#include "stages/convolve/direct_kernel.hpp"
#include "stages/convolve/filter_types.cuh"
#include "stages/convolve/shared_tile.cuh"

namespace refocal::cuda {
namespace {

/// Stores a tile from shared memory, so that neighbouring threads write neighbouring outputs.
template <int kColumns, class Out>
__device__ void store_tile(const Out* tile, const DirectTiling& tiling, int width, int height, Out* corner,
                           const WindowedLayout& layout, bool adds) {
  constexpr int kSize = Pack<Out>::kSize;
  const int pitch = spaced<Out, kColumns>(tiling.width);
  const bool in_packs =
      !adds && layout.x.output_stride == 1 &&
      (reinterpret_cast<Index>(corner) % sizeof(Pack<Out>) | layout.y.output_stride % kSize | width % kSize) == 0;
  const auto move = [&](auto unit, int size) {
    using Unit = decltype(unit);
    const int bits = min(__ffs(tiling.width / size) - 1, kDirectThreadBits);
    const int first_row = threadIdx.x >> bits;
    const int step = kDirectThreads >> bits;
    const int count = (height - first_row + step - 1) >> (kDirectThreadBits - bits);
    const Index target_step = step * layout.y.output_stride;
#pragma unroll 1
    for (int column = (threadIdx.x - (first_row << bits)) * size; column < width; column += kDirectThreads * size) {
      const Out* source = tile + first_row * pitch + spaced<Out, kColumns>(column);
      Out* target = corner + first_row * layout.y.output_stride + column * layout.x.output_stride;
#pragma unroll 4
      for (int i = 0; i < count; ++i, source += step * pitch, target += target_step) {
        if constexpr (std::is_same_v<Unit, Out>) {
          *target = adds ? *target + *source : *source;
        } else {
          *reinterpret_cast<Unit*>(target) = *reinterpret_cast<const Unit*>(source);
        }
      }
    }
  };
  in_packs ? move(Pack<Out>{}, kSize) : move(Out{}, 1);
}

__device__ int at_most(Index count, int limit) { return count < limit ? static_cast<int>(count) : limit; }

/// Where a tile's outputs lie.
struct TilePlace {
  Index box;
  Index z;
  Rectangle outputs;
};

__device__ TilePlace place_of(Index tile, const DirectTiling& tiling, const WindowedLayout& layout) {
  const Index left = take_digit(tile, tiling.across) * tiling.width;
  const Index top = take_digit(tile, tiling.down) * tiling.height;
  const Index z = take_digit(tile, layout.z.outputs);
  return {tile,
          z,
          {top, left, at_most(layout.y.outputs - top, tiling.height), at_most(layout.x.outputs - left, tiling.width)}};
}

/// Whether a tile holds outputs of a block of overlap-save that has failed.
__device__ bool meets_failed_block(const Blocks& blocks, const TilePlace& place) {
  const auto& [box, z, tile] = place;
  const BlockGrid& grid = blocks.grid;
  const BlockRecord* const plane =
      blocks.records + (box * grid.z.count + z / grid.z.step) * grid.y.count * grid.x.count;
  for (Index y = tile.top / grid.y.step; y * grid.y.step < tile.top + tile.rows; ++y) {
    for (Index x = tile.left / grid.x.step; x * grid.x.step < tile.left + tile.columns; ++x) {
      if (plane[y * grid.x.count + x].failed != 0) return true;
    }
  }
  return false;
}

/// Returns this thread block's first tile from `tile` on that meets a failed block, or a number beyond the last. Few
/// do, so each thread of a warp looks at another.
__device__ Index next_to_redo(Index tile, const Blocks& blocks, const DirectTiling& tiling,
                              const WindowedLayout& layout) {
  for (const Index stride = gridDim.x; tile < tiling.tiles; tile += kWarp * stride) {
    const Index own = tile + threadIdx.x % kWarp * stride;
    const bool meets = own < tiling.tiles && meets_failed_block(blocks, place_of(own, tiling, layout));
    if (const unsigned found = __ballot_sync(~0U, static_cast<int>(meets)); found != 0)
      return tile + (__ffs(static_cast<int>(found)) - 1) * stride;
  }
  return tile;
}

}  // namespace

template <class In, class Tap>
REFOCAL_ON_GPU void FilterTiles<In, Tap>::operator()() const {
  if (redone.records != nullptr && redone.summary->failed == 0) return;
  using Out = Product<In, Tap>;
  using Own = RegisterSums<In, Tap>;
  constexpr int kColumns = Own::kColumns;
  extern __shared__ Pack<float> shared[];
  In* const shared_tile = reinterpret_cast<In*>(shared);
  Tap* const taps = reinterpret_cast<Tap*>(shared_tile + tiling.shared_tile_size);
  const WindowedLayout& layout = chunk.layout;
  const int own_top = (threadIdx.x >> tiling.across_bits) * Own::kRows;
  const int own_left = (threadIdx.x & ((1 << tiling.across_bits) - 1)) * kColumns;

  for (Index next = blockIdx.x; next < tiling.tiles; next += gridDim.x) {
    if (redone.records != nullptr) next = next_to_redo(next, redone, tiling, layout);
    if (next >= tiling.tiles) return;
    const auto [number, z, outputs] = place_of(next, tiling, layout);
    const auto [top, left, height, width] = outputs;
    const WindowedLayout::Offsets box = layout.box_offsets(number);
    Out* const corner = chunk.output + box.output + z * layout.z.output_stride + top * layout.y.output_stride +
                        left * layout.x.output_stride;

    Index kz = 0;
    int ky = 0;
    int kx = 0;
    for (bool adds = false; kz < layout.z.taps; adds = true) {
      Own sums{};
      for (int blocks = 0; blocks < tiling.blocks_at_once && kz < layout.z.taps; ++blocks) {
        const Rectangle block{ky, kx, at_most(layout.y.taps - ky, tiling.block_rows),
                              at_most(layout.x.taps - kx, tiling.block_columns)};
        if (const Index plane = add_offsets(box.input, layout.z.locate(z + kz)); plane != kNowhere) {
          const Rectangle wanted{top + ky, left + kx, height + block.rows - 1, width + block.columns - 1};
          __syncthreads();
          SharedTile<kDirectThreads, kColumns, In>(layout, wanted, shared_tile, tiling.pitches.samples)
              .fetch(chunk.input + plane);
          fetch_taps<kDirectThreads>(chunk.taps + kz * layout.y.taps * layout.x.taps, layout.x.taps, block, taps,
                                     tiling.pitches.taps);
          __pipeline_commit();
          __pipeline_wait_prior(0);
          __syncthreads();
          // Threads beyond the tile's rows repeat the first, which keeps the loops' branches uniform.
          sums.add(shared_tile + (own_top < tiling.height ? own_top : 0) * tiling.pitches.samples +
                       spaced<In, kColumns>(own_left),
                   taps, tiling.pitches, block.rows, block.columns, min(tiling.height, Own::kRows));
        }
        kx = kx + block.columns < layout.x.taps ? kx + block.columns : 0;
        if (kx == 0) ky = ky + block.rows < layout.y.taps ? ky + block.rows : 0;
        if (kx == 0 && ky == 0) ++kz;
      }
      Out* const tile = reinterpret_cast<Out*>(shared);
      const int pitch = spaced<Out, kColumns>(tiling.width);
      __syncthreads();
      sums.store(tile + own_top * pitch + spaced<Out, kColumns>(own_left), pitch);
      __syncthreads();
      store_tile<kColumns>(tile, tiling, width, height, corner, layout, adds);
    }
  }
}

REFOCAL_FILTER_KERNELS(FilterTiles, float);
REFOCAL_FILTER_KERNELS(FilterTiles, double);

}  // namespace refocal::cuda
