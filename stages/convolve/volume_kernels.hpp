#pragma once

// The row kernels that only blocks of three axes need.

#include "stages/convolve/overlap_save_kernels.hpp"

namespace refocal {

/// Makes a block of the taps, divided by its size. Tap k goes to -k, since a filter correlates.
template <class In, class Tap>
struct PlaceTapsKernel {
  using Out = Product<In, Tap>;

  BlockedChunk<In, Tap> blocked;
  RealOf<In> scale;
  Out* block;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const BlockGrid& grid = blocked.blocks.grid;
    const WindowedLayout& layout = blocked.chunk.layout;
    const auto tap_at = [](Index place, const BlockAxis& axis) { return place == 0 ? 0 : axis.size - place; };
    const Index z = tap_at(row / grid.y.size, grid.z);
    const Index y = tap_at(row % grid.y.size, grid.y);
    const Index count = z < layout.z.taps && y < layout.y.taps ? layout.x.taps : 0;
    const Index first = (z * layout.y.taps + y) * layout.x.taps;
    for (const Index place : columns) {
      const Index x = tap_at(place, grid.x);
      block[row * grid.x.size + place] = x < count ? promote<Out>(blocked.chunk.taps[first + x] * scale) : Out{};
    }
  }
};

/// Measures the gathered samples, with a row for each row of cells.
template <class T>
struct CellMomentsKernel {
  BlockGrid grid;
  VolumeCells cells;
  const T* samples;
  CellMoments* moments;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const auto [z_bits, y_bits, x_bits] = cells.side_bits;
    const Index plane = row / cells.rows(grid);
    const T* const first = samples + ((plane << z_bits) * grid.y.size + (row % cells.rows(grid) << y_bits)) * grid.x.size;
    for (const Index column : columns) {
      float sum = 0;
      float squares = 0;
      for (int z = 0; z < 1 << z_bits; ++z) {
        for (int y = 0; y < 1 << y_bits; ++y) {
          const T* const line = first + (z * grid.y.size + y) * grid.x.size + (column << x_bits);
          for (int x = 0; x < VolumeCells::kMaxSide; ++x) {
            const float size = x < 1 << x_bits ? size_of(line[x]) : 0;
            sum += size;
            squares += size * size;
          }
        }
      }
      moments[row * cells.columns(grid) + column] = CellMoments::from_sums(sum, squares, cells.samples());
    }
  }
};

/// Finds the cells whose outputs all reach their block's threshold, with a row for each row of cells.
struct HeavyCellsKernel {
  Blocks blocks;
  RoundingModel<float> rounding;
  VolumeCells cells;
  const CellMoments* moments;
  const VolumeProbe* probes;
  int probe_count;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const BlockGrid& grid = blocks.grid;
    Index block = row;
    const Index y = take_digit(block, cells.rows(grid)) << cells.side_bits[1];
    const Index z = take_digit(block, cells.planes(grid)) << cells.side_bits[0];
    if (z >= grid.z.step || y >= grid.y.step) return;
    const float threshold = threshold_of(rounding, blocks.records[block]);
    for (const Index column : columns) {
      if (column << cells.side_bits[2] >= grid.x.step) return;
      const Index cell = row * cells.columns(grid) + column;
      float weight = 0;
      for (int i = 0; i < probe_count && weight < threshold; ++i) {
        const VolumeProbe probe = probes[i];
        weight += moments[cell + (probe.z * cells.rows(grid) + probe.y) * cells.columns(grid) + probe.x].min_weight(probe);
      }
      cells.are_heavy[cell] = weight >= threshold ? 1 : 0;
    }
  }
};

}  // namespace refocal
