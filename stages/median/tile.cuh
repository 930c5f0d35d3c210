#pragma once

// The part of a generated median kernel that is the same for every window.

#include "stages/median/call.hpp"

// This is as in engine/backends/cuda/kernel.cuh, which NVRTC is not given.
#if __CUDA_ARCH__ >= 700
#define REFOCAL_IN_PLACE __grid_constant__
#else
#define REFOCAL_IN_PLACE
#endif

namespace refocal::median {

/// A thread block filters a tile of kHeight x kWidth outputs. It puts the keys under the tile into shared memory, with
/// the kTapsZ lines of each row one after another. Each thread then runs Tile::network on strips of kStrip outputs in
/// its column.
template <class Tile, class Real>
__device__ void filter_tile(const SmallCall<Real>& call) {
  using Key = OrderKey<Real>;
  constexpr int kLines = (Tile::kHeight + Tile::kTapsY - 1) * Tile::kTapsZ;
  constexpr int kHalo = Tile::kTapsX - 1;
  constexpr int kPitch = Tile::kWidth + kHalo;
  constexpr int kThreads = Tile::kWidth * Tile::kThreadRows;
  __shared__ std::array<Index, kLines> line_offsets;
  __shared__ std::array<Key, kLines * kPitch> keys;

  const WindowedLayout& layout = call.layout;
  unsigned tile = blockIdx.x;
  const auto take = [&](Index count) {
    const unsigned digit = tile % static_cast<unsigned>(count);
    tile /= static_cast<unsigned>(count);
    return Index{digit};
  };
  const Index left = take(ceil_div(layout.x.outputs, Tile::kWidth)) * Tile::kWidth;
  const Index top = take(ceil_div(layout.y.outputs, Tile::kHeight)) * Tile::kHeight;
  const Index z = take(layout.z.outputs);
  const WindowedLayout::Offsets box = layout.box_offsets(tile);
  for (int line = threadIdx.x; line < kLines; line += kThreads)
    line_offsets[line] = add_offsets(box.input, layout.locate_row(z + line % Tile::kTapsZ, top + line / Tile::kTapsZ));
  const int column = threadIdx.x % Tile::kWidth;
  const int thread_row = threadIdx.x / Tile::kWidth;
  const Index column_offset = layout.x.locate(left + column);
  __syncthreads();

  // A thread has several loads in flight before it waits for any.
  constexpr int kLoads = ceil_div(kLines, Tile::kThreadRows);
  constexpr int kBatch = ceil_div(kLoads, ceil_div(kLoads, 20));
  for (int first = thread_row; first < kLines; first += kBatch * Tile::kThreadRows) {
    std::array<Real, kBatch> samples;
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const Index line_offset = line_offsets[std::min(first + i * Tile::kThreadRows, kLines - 1)];
      samples[i] = (line_offset | column_offset) < 0 ? Real{0} : __ldg(call.from + column_offset + line_offset);
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (const int line = first + i * Tile::kThreadRows; line < kLines)
        keys[line * kPitch + column] = to_order_key(samples[i]);
    }
  }
  for (int i = threadIdx.x; i < kLines * kHalo; i += kThreads) {
    const int line = i % kLines;
    const int x = Tile::kWidth + i / kLines;
    keys[line * kPitch + x] = call.key_at(add_offsets(line_offsets[line], layout.x.locate(left + x)));
  }
  __syncthreads();

  if (left + column >= layout.x.outputs) return;
  const int rows = static_cast<int>(std::min<Index>(Tile::kHeight, layout.y.outputs - top));
  Real* const target = call.to + box.output + z * layout.z.output_stride + (left + column) * layout.x.output_stride;
#pragma unroll 1
  for (int row = thread_row * Tile::kStrip; row < rows; row += Tile::kThreadRows * Tile::kStrip) {
    const Key* const corner = &keys[row * Tile::kTapsZ * kPitch + column];
    const auto sample = [&](int number) { return corner[number / Tile::kTapsX * kPitch + number % Tile::kTapsX]; };
    std::array<Real, Tile::kStrip> results;
    const std::array<Key, Tile::kStrip> medians = Tile::network(sample);
#pragma unroll
    for (int i = 0; i < Tile::kStrip; ++i) {
      const int centre = ((i + Tile::kTapsY / 2) * Tile::kTapsZ + Tile::kTapsZ / 2) * Tile::kTapsX + Tile::kTapsX / 2;
      results[i] = filtered(from_order_key<Real>(sample(centre)), medians[i], call.threshold);
    }
    Real* output = target + (top + row) * layout.y.output_stride;
#pragma unroll
    for (int i = 0; i < Tile::kStrip; ++i, output += layout.y.output_stride) {
      if (row + i < rows) *output = results[i];
    }
  }
}

}  // namespace refocal::median
