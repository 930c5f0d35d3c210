#pragma once

#include "engine/backends/columns.hpp"
#include "stages/convolve/filter_call.hpp"

namespace refocal {

/// How one axis of a chunk is cut into blocks.
struct BlockAxis {
  Index size = 1;
  /// The outputs that one block gives, and so the distance to the next.
  Index step = 1;
  Index count = 1;
};

/// Blocks lie densely as (box, z block, y block, x block, z, y, x). Both kernels have a row for each of their rows.
template <class In, class Tap>
struct BlockedChunk {
  using Out = Product<In, Tap>;

  FilterChunk<In, Tap> chunk;
  BlockAxis z;
  BlockAxis y;
  BlockAxis x;
  Out* blocks;

  /// Where a block's row starts, among the chunk's samples or its outputs.
  struct Place {
    WindowedLayout::Offsets box{};
    Index z = 0;
    Index y = 0;
    Index x = 0;
    /// False in the overlap, and past the chunk's end.
    bool has_outputs = false;
  };

  [[nodiscard]] REFOCAL_HD Place place_of(Index row) const {
    const Index in_y = take_digit(row, y.size);
    const Index in_z = take_digit(row, z.size);
    const Index at_x = take_digit(row, x.count) * x.step;
    const Index at_y = take_digit(row, y.count) * y.step + in_y;
    const Index at_z = take_digit(row, z.count) * z.step + in_z;
    return {chunk.layout.box_offsets(row), at_z, at_y, at_x,
            in_y < y.step && in_z < z.step && at_y < chunk.layout.y.outputs && at_z < chunk.layout.z.outputs};
  }
};

template <class In, class Tap>
struct GatherKernel {
  BlockedChunk<In, Tap> blocked;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const auto place = blocked.place_of(row);
    const WindowedLayout& layout = blocked.chunk.layout;
    const Index source = add_offsets(place.box.input, layout.locate_row(place.z, place.y));
    for (const Index column : columns) {
      const Index offset = add_offsets(source, layout.x.locate(place.x + column));
      blocked.blocks[row * blocked.x.size + column] =
          promote<Product<In, Tap>>(offset == kNowhere ? In{} : blocked.chunk.input[offset]);
    }
  }
};

/// One output by its definition.
template <class In, class Tap>
REFOCAL_HD Product<In, Tap> sum_taps(const FilterChunk<In, Tap>& chunk, Index box, Index z, Index y, Index x) {
  constexpr Index kTapsAtOnce = 256;  // Summed apart, which bounds the rounding error.
  const WindowedLayout& layout = chunk.layout;
  Product<In, Tap> total{};
  for (Index row = 0; row < layout.z.taps * layout.y.taps; ++row) {
    const Index source = add_offsets(box, layout.locate_row(z + row / layout.y.taps, y + row % layout.y.taps));
    for (Index first = 0; first < layout.x.taps && source != kNowhere; first += kTapsAtOnce) {
      Product<In, Tap> sum{};
      for (Index k = first; k < first + kTapsAtOnce && k < layout.x.taps; ++k) {
        const Index offset = layout.x.locate(x + k);
        if (offset != kNowhere) add_product(sum, chunk.input[source + offset], chunk.taps[row * layout.x.taps + k]);
      }
      add_product(total, sum, RealOf<In>{1});
    }
  }
  return total;
}

/// A column for each of a block's outputs.
template <class In, class Tap>
struct ScatterKernel {
  BlockedChunk<In, Tap> blocked;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const auto place = blocked.place_of(row);
    if (!place.has_outputs) return;
    const WindowedLayout& layout = blocked.chunk.layout;
    const Index target = place.box.output + place.z * layout.z.output_stride + place.y * layout.y.output_stride;
    for (const Index column : columns) {
      const Index x = place.x + column;
      if (x >= layout.x.outputs) return;
      const auto value = blocked.blocks[row * blocked.x.size + column];
      blocked.chunk.output[target + x * layout.x.output_stride] =
          is_finite(value) ? value : sum_taps(blocked.chunk, place.box.input, place.z, place.y, x);
    }
  }
};

}  // namespace refocal
