#pragma once

// Brings the samples and taps of a direct convolution into a block's shared memory. The copies are asynchronous.

#include <cuda_pipeline_primitives.h>

#include "engine/backends/cuda/kernel.hpp"
#include "ops/layout/windowed_layout.hpp"
#include "stages/convolve/register_sums.cuh"

namespace refocal::cuda {

/// A rectangle of samples or of taps.
struct Rectangle {
  Index top;
  Index left;
  int rows;
  int columns;
};

/// A rectangle of a plane's samples, in rows that are spaced for threads of kColumns.
template <int kThreads, int kColumns, class In>
class SharedTile {
 public:
  __device__ SharedTile(const WindowedLayout& layout, const Rectangle& wanted, In* shared, int pitch)
      : layout_(layout),
        wanted_(wanted),
        across_(layout.x.stretch(wanted.left, wanted.columns)),
        down_(layout.y.stretch(wanted.top, wanted.rows)),
        shared_(shared),
        pitch_(pitch) {}

  __device__ void fetch(const In* plane) const {
    // With a constant stride, one address serves a whole row.
    layout_.x.input_stride == 1 ? fetch_middle(plane, 1) : fetch_middle(plane, layout_.x.input_stride);
    if (across_.end - across_.begin < wanted_.columns || down_.end - down_.begin < wanted_.rows) fetch_rim(plane);
  }

 private:
  /// Fetches the samples that need no boundary. A warp takes a row.
  __device__ __forceinline__ void fetch_middle(const In* plane, Index stride) const {
    constexpr int kAtOnce = kColumns / 4 + 1;
    constexpr int kWarps = kThreads / kWarp;
    const int first_row = down_.begin + static_cast<int>(threadIdx.x / kWarp);
#pragma unroll 1
    for (int column = across_.begin + static_cast<int>(threadIdx.x % kWarp); column < across_.end;
         column += kAtOnce * kWarp) {
      const In* source = plane + across_.origin + column * stride + down_.origin + first_row * layout_.y.input_stride;
      int target = first_row * pitch_ + spaced<In, kColumns>(column);
#pragma unroll 2
      for (int row = first_row; row < down_.end; row += kWarps) {
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i) {
          if (column + i * kWarp >= across_.end) continue;
          __pipeline_memcpy_async(shared_ + target + spaced<In, kColumns>(i * kWarp), source + i * kWarp * stride,
                                  sizeof(In));
        }
        source += kWarps * layout_.y.input_stride;
        target += kWarps * pitch_;
      }
    }
  }

  /// Fetches the rows above and below the middle, and then the columns beside it.
  __device__ void fetch_rim(const In* plane) const {
    const int inner_rows = down_.end - down_.begin;
    const int inner_columns = across_.end - across_.begin;
    const int in_rows = (wanted_.rows - inner_rows) * wanted_.columns;
    const int count = in_rows + inner_rows * (wanted_.columns - inner_columns);
    const bool is_zero = layout_.x.boundary == Boundary::zero && layout_.y.boundary == Boundary::zero;
#pragma unroll 1
    for (int i = static_cast<int>(threadIdx.x); i < count; i += kThreads) {
      const bool beside = i >= in_rows;
      const unsigned number = beside ? i - in_rows : i;
      const unsigned width = beside ? wanted_.columns - inner_columns : wanted_.columns;
      auto row = static_cast<int>(number / width);
      auto column = static_cast<int>(number % width);
      row += beside ? down_.begin : row >= down_.begin ? inner_rows : 0;
      if (beside && column >= across_.begin) column += inner_columns;
      In* const target = shared_ + row * pitch_ + spaced<In, kColumns>(column);
      const Index source =
          is_zero ? kNowhere
                  : add_offsets(layout_.x.locate(wanted_.left + column), layout_.y.locate(wanted_.top + row));
      if (source == kNowhere) {
        *target = In{};
      } else {
        __pipeline_memcpy_async(target, plane + source, sizeof(In));
      }
    }
  }

  const WindowedLayout& layout_;
  Rectangle wanted_;
  WindowedAxis::Stretch across_;
  WindowedAxis::Stretch down_;
  In* shared_;
  int pitch_;
};

template <int kThreads, class Tap>
__device__ void fetch_taps(const Tap* plane, Index plane_pitch, const Rectangle& block, Tap* taps, int pitch) {
  const Tap* const corner = plane + block.top * plane_pitch + block.left;
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < block.rows * block.columns; i += kThreads) {
    const unsigned row = i / block.columns;
    const unsigned column = i % block.columns;
    __pipeline_memcpy_async(taps + row * pitch + column, corner + row * plane_pitch + column, sizeof(Tap));
  }
}

}  // namespace refocal::cuda
