#pragma once

#include "engine/backends/columns.hpp"
#include "ops/count.hpp"
#include "ops/strided_index.hpp"

namespace refocal {

enum class Combination : std::uint8_t { subtract, multiply };

template <class T>
struct CombineKernel {
  Combination combination{};
  /// Through the operands.
  StridedIndex strided;
  const T* from;
  const T* operands;
  T* to;
  /// May be null.
  Count* spoiled = nullptr;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const T* const operand = operands + strided.row_offset(row);
    const Index first = row * strided.columns();
    if (spoiled != nullptr && *columns.begin() == 0 && !is_finite(from[first])) add_atomically(*spoiled, 1);
    for (const Index column : columns) {
      const T left = from[first + column];
      const T right = operand[column * strided.column_stride()];
      to[first + column] = combination == Combination::subtract ? left - right : left * right;
    }
  }
};

}  // namespace refocal
