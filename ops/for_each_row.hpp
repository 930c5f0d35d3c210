#pragma once

#include <algorithm>

#include "engine/backends/columns.hpp"
#include "engine/backends/cpu/stream.hpp"
#include "engine/backends/cpu/vectorised.hpp"
#include "engine/backends/cuda/for_each_row.hpp"

namespace refocal {
namespace cpu {

/// Calls visit(row, first column, end column) on all threads, in tasks of about `task_size` elements.
template <class Visit>
void for_each_segment(Executor& executor, Index rows, Index columns, Index task_size, const Visit& visit) {
  const Index width = std::min(columns, task_size);
  const Index height = task_size / width;
  const Index across = ceil_div(columns, width);
  executor.parallel_for(ceil_div(rows, height) * across, [&](Index task) {
    const Index top = task / across * height;
    const Index left = task % across * width;
    vectorised([&] {
      const Visit local = visit;  // The compiler can see that no store changes a copy.
      for (Index row = top; row < std::min(top + height, rows); ++row)
        local(row, left, std::min(left + width, columns));
    });
  });
}

}  // namespace cpu

/// Enqueues kernel(row, Columns) over a grid, on either back end. The kernel is copied.
template <class RowKernel>
void for_each_row(Stream& stream, Index rows, Index columns, const RowKernel& kernel) {
  if (rows == 0 || columns == 0) return;
  if constexpr (kBuiltWithCuda) {
    if (stream.backend() == Backend::cuda) return cuda::for_each_row(stream, rows, columns, kernel);
  }
  dynamic_cast<cpu::Stream&>(stream).post([=](Executor& executor) {
    constexpr Index kTaskSize = 16 * kKiB;
    cpu::for_each_segment(executor, rows, columns, kTaskSize,
                          [kernel](Index row, Index first, Index end) { kernel(row, Columns(first, end, 1)); });
  });
}

}  // namespace refocal
