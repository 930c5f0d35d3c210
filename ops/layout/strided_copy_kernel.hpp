#pragma once

#include "engine/backends/columns.hpp"
#include "ops/strided_index.hpp"

namespace refocal {

/// T is any type of the element's size.
template <class T>
struct CollectKernel {
  Walk walk;
  const T* from;
  T* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const T* const source = from + walk.row_offset(row);
    T* const target = to + row * walk.columns();
    for (const Index column : columns) target[column] = source[column * walk.column_stride()];
  }
};

}  // namespace refocal
