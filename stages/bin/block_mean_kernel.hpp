#pragma once

#include "engine/backends/columns.hpp"
#include "ops/in_precision.hpp"
#include "ops/reduce/grouped.hpp"

namespace refocal {

/// to[block] = Σ members / their count, summed in double. One thread takes all of a block.
template <class T>
struct BlockMeanKernel {
  Grouped<T> from;
  T* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const auto& [blocks, members, data] = from;
    const T* const first = data + blocks.row_offset(row);
    const Index member_rows = members.rows();
    const double scale = 1 / static_cast<double>(members.count());
    for (const Index column : columns) {
      InDouble<T> sum{};
      for (Index y = 0; y < member_rows; ++y) {
        const T* const line = first + column * blocks.column_stride() + members.row_offset(y);
        for (Index x = 0; x < members.columns(); ++x)
          sum = sum + in_precision<double>(line[x * members.column_stride()]);
      }
      to[row * blocks.columns() + column] = in_precision<RealOf<T>>(sum * scale);
    }
  }
};

}  // namespace refocal
