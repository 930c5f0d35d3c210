#pragma once

#include "engine/backends/columns.hpp"
#include "ops/strided_index.hpp"

namespace refocal {

/// T is any type of the element's size.
template <class T>
struct StridedCopyKernel {
  StridedIndex strided;
  const T* from;
  T* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const T* const source = from + strided.row_offset(row);
    T* const target = to + row * strided.columns();
    for (const Index column : columns) target[column] = source[column * strided.column_stride()];
  }
};

}  // namespace refocal
