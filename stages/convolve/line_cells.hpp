#pragma once

// The cells of a block that has one axis, on a CPU.

#include <span>

#include "stages/convolve/blocks.hpp"

namespace refocal::cpu {

class LineCells {
 public:
  /// The block has so many samples from `start` on, at most kMaxSamplesInCells.
  template <class In, class Tap>
  LineCells(const FilterChunk<In, Tap>& chunk, const Site& start, Index samples) {  // NOLINT(*-member-init)
    constexpr Index kBatchSamples = kCellsAtOnce * kCellSamples;
    const Index batches = ceil_div(samples, kBatchSamples);
    for (Index batch = 0; batch < batches; ++batch) {
      std::array<float, kBatchSamples> sizes;  // NOLINT(*-member-init): it is written before it is read.
      for_each_sample(chunk, start.moved(0, 0, batch * kBatchSamples), kBatchSamples, Columns(0, kBatchSamples, 1),
                      [&](Index i, In sample) { sizes[i] = size_of(sample); });
      measure(sizes.data(), batch * kCellsAtOnce);
    }
    std::fill_n(sums_.begin() + batches * kCellsAtOnce, kCellsAtOnce, 0);
    std::fill_n(spreads_.begin() + batches * kCellsAtOnce, kCellsAtOnce, 0);
  }

  static constexpr Index kCellsAtOnce = 16;

  /// Returns a bit for each of kCellsAtOnce cells from `first` on whose outputs cannot be shown to weigh enough.
  [[nodiscard]] std::uint32_t light(Index first, std::span<const CellProbe> probes, float threshold) const {
    std::array<float, kCellsAtOnce> weights{};
    std::uint32_t cells = ~0U;
    for (std::size_t done = 0; done < probes.size() && cells != 0; done += kProbesAtOnce) {
      cells = 0;
#pragma GCC unroll 1
      for (std::uint32_t i = 0; i < kCellsAtOnce; ++i) {
        for (int n = 0; n < kProbesAtOnce; ++n) {
          const CellProbe& probe = probes[done + n];
          const Index cell = first + probe.offset + i;
          weights[i] += CellMoments{sums_[cell], spreads_[cell]}.min_weight(probe);
        }
        cells |= static_cast<std::uint32_t>(weights[i] < threshold) << i;
      }
    }
    return cells;
  }

 private:
  /// Adds by quarters, since loops over those vectorise.
  void measure(const float* sizes, Index first) {
    constexpr Index kQuarters = kCellsAtOnce * kCellSide;
    const auto add_four = [](const float* values, Index i) {
      return (values[4 * i] + values[4 * i + 1]) + (values[4 * i + 2] + values[4 * i + 3]);
    };
    std::array<float, kQuarters> sums{};
    std::array<float, kQuarters> squares{};
    for (Index i = 0; i < kQuarters; ++i) {
      sums[i] = add_four(sizes, i);
      for (Index n = 0; n < 4; ++n) squares[i] += sizes[4 * i + n] * sizes[4 * i + n];
    }
    for (Index i = 0; i < kCellsAtOnce; ++i) {
      const auto moments = CellMoments::from_sums(add_four(sums.data(), i), add_four(squares.data(), i));
      sums_[first + i] = moments.sum;
      spreads_[first + i] = moments.spread;
    }
  }

  /// A batch of zeros follows the block's cells, for the cells beyond its last output.
  using PerCell = std::array<float, kMaxSamplesInCells / kCellSamples + kCellsAtOnce>;
  PerCell sums_;
  PerCell spreads_;
};

}  // namespace refocal::cpu
