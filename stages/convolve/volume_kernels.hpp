#pragma once

// The row kernels that only blocks of three axes need.

#include "stages/convolve/overlap_save_kernels.hpp"

/// GCC would unroll a short loop before it tried to vectorise it.
#ifdef __CUDACC__
#define REFOCAL_VECTORISED
#else
#define REFOCAL_VECTORISED _Pragma("GCC unroll 1")
#endif

namespace refocal {

/// Spreads the taps over planes of a block's size, and multiplies them by `scale`. Tap k goes to -k along each axis,
/// since a filter correlates. The planes are those from 1 - taps to 0, as the block's others are empty.
template <class In, class Tap>
struct PlaceTapsKernel {
  using Out = Product<In, Tap>;

  BlockedChunk<In, Tap> blocked;
  RealOf<In> scale;
  Out* planes;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const BlockGrid& grid = blocked.blocks.grid;
    const WindowedLayout& layout = blocked.chunk.layout;
    const auto tap_at = [](Index place, const BlockAxis& axis) { return place == 0 ? 0 : axis.size - place; };
    const Index z = layout.z.taps - 1 - row / grid.y.size;
    const Index y = tap_at(row % grid.y.size, grid.y);
    const Index count = y < layout.y.taps ? layout.x.taps : 0;
    const Index first = (z * layout.y.taps + y) * layout.x.taps;
    for (const Index place : columns) {
      const Index x = tap_at(place, grid.x);
      planes[row * grid.x.size + place] = x < count ? promote<Out>(blocked.chunk.taps[first + x] * scale) : Out{};
    }
  }
};

/// Puts those planes' spectra in their places in a block, with a row for each plane.
template <class Real>
struct PlacePlanesKernel {
  Index taps;
  Index planes;
  Index bins;
  const Complex<Real>* from;
  Complex<Real>* to;

  REFOCAL_HD void operator()(Index plane, Columns columns) const {
    const Index source = taps - 1 - (plane == 0 ? 0 : planes - plane);
    if (source < 0) return columns.fill(to + plane * bins, [](Index /*bin*/) { return Complex<Real>{}; });
    columns.fill(to + plane * bins, [&](Index bin) { return from[source * bins + bin]; });
  }
};

/// Measures the gathered samples, with a row for each row of cells.
template <class T>
struct CellMomentsKernel {
  BlockGrid grid;
  VolumeCells cells;
  const T* samples = nullptr;
  CellMoments* moments = nullptr;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    switch (cells.side_bits[2]) {
      case 0: return measure<1>(row, columns);
      case 1: return measure<2>(row, columns);
      case 2: return measure<4>(row, columns);
      default: return measure<VolumeCells::kMaxSide>(row, columns);
    }
  }

 private:
  /// Each of a cell's columns has sums of its own, so that the loop vectorises.
  template <int kWidth>
  REFOCAL_HD void measure(Index row, Columns columns) const {
    const int planes = 1 << cells.side_bits[0];
    const int rows = 1 << cells.side_bits[1];
    const Index top = row / cells.rows(grid) * planes * grid.y.size + row % cells.rows(grid) * rows;
    for (const Index column : columns) {
      std::array<float, kWidth> sums{};
      std::array<float, kWidth> squares{};
      for (int z = 0; z < planes; ++z) {
        for (int y = 0; y < rows; ++y) {
          const T* const line = samples + (top + z * grid.y.size + y) * grid.x.size + column * kWidth;
          REFOCAL_VECTORISED
          for (int x = 0; x < kWidth; ++x) {
            sums[x] += size_of(line[x]);
            squares[x] += size_of(line[x]) * size_of(line[x]);
          }
        }
      }
      for (int x = 1; x < kWidth; ++x) {
        sums[0] += sums[x];
        squares[0] += squares[x];
      }
      moments[row * cells.columns(grid) + column] = CellMoments::from_sums(sums[0], squares[0], cells.samples());
    }
  }
};

/// Finds the cells whose outputs all reach their block's threshold, with a row for each row of cells.
struct HeavyCellsKernel {
  Blocks blocks;
  RoundingModel<float> rounding;
  VolumeCells cells;
  const CellMoments* moments = nullptr;
  const VolumeProbe* probes = nullptr;
  int probe_count = 0;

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
        weight +=
            moments[cell + (probe.z * cells.rows(grid) + probe.y) * cells.columns(grid) + probe.x].min_weight(probe);
      }
      cells.are_heavy[cell] = weight >= threshold ? 1 : 0;
    }
  }
};

}  // namespace refocal
