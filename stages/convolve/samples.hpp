#pragma once

// Reads a chunk's samples with their boundaries, and converts them part by part.

#include "engine/backends/columns.hpp"
#include "ops/in_precision.hpp"
#include "stages/convolve/block_grid.hpp"
#include "stages/convolve/filter_call.hpp"

/// For a loop that seldom runs, and whose copies would only crowd a GPU's instruction cache.
#ifdef __CUDA_ARCH__
#define REFOCAL_ROLLED _Pragma("unroll 1")
#else
#define REFOCAL_ROLLED
#endif

namespace refocal {

/// Replaces each part that is NaN or Inf by zero.
template <class T>
REFOCAL_HD T finite_parts(T value) {
  return each_part(value, [](RealOf<T> part) { return is_finite(part) ? part : RealOf<T>{0}; });
}

/// Calls visit(column, sample) along the row of `count` samples that starts at a site.
template <class In, class Tap, class Visit>
REFOCAL_HD void for_each_sample(const FilterChunk<In, Tap>& chunk, const Site& start, Index count, Columns columns,
                                const Visit& visit) {
  const WindowedAxis& x = chunk.layout.x;
  const Index row = add_offsets(start.box.input, chunk.layout.locate_row(start.z, start.y));
  auto column = columns.begin();
  if (row == kNowhere) {
    REFOCAL_ROLLED
    for (; column != columns.end(); ++column) visit(*column, In{});
    return;
  }
  const auto fold_up_to = [&](Index end) {
    if (x.boundary == Boundary::zero) {
      REFOCAL_ROLLED
      for (; column != end; ++column) visit(*column, In{});
    }
    REFOCAL_ROLLED
    for (; column != end; ++column) {
      const Index offset = x.locate(start.x + *column);
      visit(*column, offset == kNowhere ? In{} : chunk.input[row + offset]);
    }
  };
  const WindowedAxis::Stretch stretch = x.stretch(start.x, static_cast<int>(count));
  fold_up_to(std::min<Index>(stretch.begin, columns.end()));
  const In* const input = chunk.input;
  const Index origin = row + stretch.origin;
  const Index stride = x.input_stride;
  for (const Index end = std::min<Index>(stretch.end, columns.end()); column != end; ++column)
    visit(*column, input[origin + *column * stride]);
  fold_up_to(columns.end());
}

}  // namespace refocal
