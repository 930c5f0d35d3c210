#pragma once

#include "engine/backends/cuda/launch.hpp"

namespace refocal::cuda {

inline constexpr int kRowThreads = 128;
/// A thread takes enough columns to pay for the divisions with which a kernel finds its row.
inline constexpr int kColumnsPerThread = 8;

/// Each group of `group_size` threads takes one segment of a row.
template <class RowKernel>
struct RunRows {  // NOLINT(*-member-init): it is always given whole.
  static constexpr LaunchBounds kBounds{kRowThreads};

  RowKernel kernel;
  Index columns;
  Index segments_across;
  Index segments;
  int group_size;

  REFOCAL_ON_GPU void operator()() const;
};

/// A `.cu` file must list the kernel with REFOCAL_ROW_KERNEL.
template <class RowKernel>
void for_each_row(refocal::Stream& stream, Index rows, Index columns, const RowKernel& kernel) {
  int group_size = 1;
  while (group_size < kRowThreads && group_size * Index{group_size < kWarp ? 1 : kColumnsPerThread} < columns)
    group_size *= 2;
  const Index across = ceil_div(columns, Index{group_size} * kColumnsPerThread);
  launch(stream, {grid_for(ceil_div(rows * across, kRowThreads / group_size)), kRowThreads},
         RunRows<RowKernel>{kernel, columns, across, rows * across, group_size});
}

}  // namespace refocal::cuda
