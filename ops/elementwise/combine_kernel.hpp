#pragma once

#include "engine/backends/columns.hpp"
#include "ops/count.hpp"
#include "ops/strided_index.hpp"

namespace refocal {

/// To `scale` is to multiply by an operand that is real, even if the array is complex.
enum class Combination : std::uint8_t { subtract, multiply, scale };

/// Computes to = from - operand or to = from * operand, with the operand broadcast.
template <class T, class Operand = T>
struct CombineKernel {
  Combination combination{};
  /// Gives each element's offset in `operands`.
  StridedIndex operand_index;
  const T* from;
  const Operand* operands;
  T* to;
  /// Counts the rows that start with a NaN or Inf, unless it is null.
  Count* non_finite = nullptr;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Operand* const operand = operands + operand_index.row_offset(row);
    const Index first = row * operand_index.columns();
    if (non_finite != nullptr && *columns.begin() == 0 && !is_finite(from[first])) add_atomically(*non_finite, 1);
    columns.fill(to + first, [&](Index column) {
      const T left = from[first + column];
      const Operand right = operand[column * operand_index.column_stride()];
      return combination == Combination::subtract ? left - promote<T>(right) : left * right;
    });
  }
};

template <class Real>
using ScaleKernel = CombineKernel<Complex<Real>, Real>;

}  // namespace refocal
