#pragma once

#include "engine/core/index.hpp"

namespace refocal {

class Stream;

/// The columns of a row that one thread visits. They are consecutive on the CPU, so that loops vectorise, and strided
/// on the GPU, so that accesses coalesce.
class Columns {
 public:
  struct Iterator {
    Index column;
    Index step;

    REFOCAL_HD Index operator*() const { return column; }
    REFOCAL_HD void operator++() { column += step; }
    REFOCAL_HD bool operator!=(Index end) const { return column < end; }
  };

  REFOCAL_HD Columns(Index first, Index end, Index step) : first_{first, step}, end_(end) {}

  [[nodiscard]] REFOCAL_HD Iterator begin() const { return first_; }
  [[nodiscard]] REFOCAL_HD Index end() const { return end_; }

 private:
  Iterator first_;
  Index end_;
};

namespace cuda {

/// This is defined in engine/backends/cuda/for_each_row.cuh. A step's .cu file instantiates it for each of its kernels.
template <class RowKernel>
void for_each_row(refocal::Stream& stream, Index rows, Index columns, const RowKernel& kernel);

}  // namespace cuda
}  // namespace refocal
