#pragma once

#include <array>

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

  /// Sets row[column] = value_at(column). A GPU hides its memory's latency only if each thread has several loads in
  /// flight, so there a few values are found before any is stored.
  template <class T, class ValueAt>
  REFOCAL_HD void fill(T* row, const ValueAt& value_at) const {
    Iterator at = first_;
#ifdef __CUDA_ARCH__
    constexpr int kBatch = sizeof(T) < 16 ? 4 : 2;
    for (; at.column + (kBatch - 1) * at.step < end_; at.column += kBatch * at.step) {
      std::array<T, kBatch> values{};
#pragma unroll
      for (int i = 0; i < kBatch; ++i) values[i] = value_at(at.column + i * at.step);
      for (int i = 0; i < kBatch; ++i) row[at.column + i * at.step] = values[i];
    }
#endif
    for (; at != end_; ++at) row[*at] = value_at(*at);
  }

 private:
  Iterator first_;
  Index end_;
};

}  // namespace refocal
