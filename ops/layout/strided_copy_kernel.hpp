#pragma once

#include "engine/backends/columns.hpp"
#include "ops/strided_index.hpp"

namespace refocal {

/// Gathers a strided array into a dense one. T is any type of the element's size.
template <class T>
struct StridedCopyKernel {
  StridedIndex source_index;
  const T* from;
  T* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const T* const source = from + source_index.row_offset(row);
    columns.fill(to + row * source_index.columns(),
                 [&](Index column) { return source[column * source_index.column_stride()]; });
  }
};

}  // namespace refocal
