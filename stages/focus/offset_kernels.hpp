#pragma once

// A trace's baseline is the mean of its quiet blocks. A bang or an echo would move the mean of them all, and a median
// would stick to the steps of a digitiser. For each block,
//   unrest = its standard deviation + the distance within which its mean has the means of enough other blocks
// The distance rules out a clipped bang, which is flat. Each pair of neighbours has the larger unrest of the two, and
//   weight = min(1, 2 least unrest / unrest)^4
// Its samples fade in over the first block and out over the second. Cut off sharply, echoes would leak into the
// baseline by weights that change from frame to frame, which a clutter filter would take for flow. A block also counts
// alone with 16 times its unrest, which matters only where no two neighbours are quiet.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "engine/backends/columns.hpp"
#include "engine/core/complex.hpp"

namespace refocal {

/// Traces as lines of real numbers. A complex trace has two, which are interleaved.
template <class Real>
struct TraceLines {
  static constexpr int kMaxBlocks = 16;
  static constexpr Index kShortestBlock = 8;

  const Real* numbers = nullptr;
  Index samples = 0;
  Index parts = 1;
  Index blocks = std::clamp<Index>(samples / kShortestBlock, 1, Index{kMaxBlocks});
  Index shortest = samples / blocks;
  /// The first blocks take one each of the samples that are left over.
  Index longer_blocks = samples % blocks;

  [[nodiscard]] REFOCAL_HD const Real* line(Index index) const {
    const Index part = take_digit(index, parts);
    return numbers + index * parts * samples + part;
  }

  [[nodiscard]] REFOCAL_HD Index block_begin(Index block) const {
    return block * shortest + std::min(block, longer_blocks);
  }
  [[nodiscard]] REFOCAL_HD Index block_size(Index block) const { return shortest + (block < longer_blocks ? 1 : 0); }
};

struct BlockMoments {
  /// It is counted from the line's first sample, so that nothing that follows depends on an offset.
  double mean;
  double deviation;
  /// How much more than half of the block's sum is left when its samples fade in.
  double tilt;
};

/// Finds each block's moments. A group is a block of a line.
template <class Real>
struct BlockReduction {
  struct Total {
    double sum;
    double squares;
    Real tilt;
  };

  TraceLines<Real> lines;
  BlockMoments* moments;

  [[nodiscard]] REFOCAL_HD Total start() const { return {}; }
  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const {
    return {a.sum + b.sum, a.squares + b.squares, a.tilt + b.tilt};
  }

  [[nodiscard]] REFOCAL_HD auto terms(Index group) const {
    const Index block = take_digit(group, lines.blocks);
    const Real* const first = lines.line(group) + lines.block_begin(block) * lines.parts;
    const Index size = lines.block_size(block);
    return [first, origin = *first, step = lines.parts, size, share = 1 / static_cast<Real>(size)](Index sample) {
      const Real stored = sample < size ? first[sample * step] : origin;
      const double value = stored - double{origin};
      // The fade is 3u^2 - 2u^3, here less a half and in terms of u - 1/2.
      const Real from_middle = (static_cast<Real>(sample) + Real{0.5}) * share - Real{0.5};
      return Total{value, value * value, (stored - origin) * from_middle * (Real{1.5} - 2 * from_middle * from_middle)};
    };
  }

  REFOCAL_HD void finish(Index group, Total total) const {
    Index index = group;
    const Index block = take_digit(index, lines.blocks);
    const Real* const line = lines.line(index);
    const double share = 1 / static_cast<double>(lines.block_size(block));
    const double mean = total.sum * share;
    moments[group] = {(double{line[lines.block_begin(block) * lines.parts]} - *line) + mean,
                      std::sqrt(std::max(total.squares * share - mean * mean, 0.0)), total.tilt};
  }
};

/// A baseline as the sum of two numbers. Rounded to one, a large offset would leave some of itself in the trace.
template <class Real>
struct Baseline {
  Real rounded;
  Real rest;
};

/// Finds each line's baseline. A group is a line, and each of its blocks ends a pair.
template <class Real>
struct BaselineReduction {
  static constexpr int kMaxBlocks = TraceLines<Real>::kMaxBlocks;

  struct Total {
    double sum;
    double weight;
  };

  TraceLines<Real> lines;
  const BlockMoments* moments;
  Baseline<Real>* baselines;

  [[nodiscard]] REFOCAL_HD Total start() const { return {}; }
  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const { return {a.sum + b.sum, a.weight + b.weight}; }

  [[nodiscard]] REFOCAL_HD auto terms(Index line) const { return terms(line, unrest_of<kMaxBlocks>(line, 0)); }

  [[nodiscard]] REFOCAL_HD auto terms(Index line, const std::array<Real, kMaxBlocks>& unrest) const {
    const BlockMoments* const blocks = moments + line * lines.blocks;
    constexpr Real kLonePenalty = 16;
    Real least = kLonePenalty * unrest[0];
    for (int block = 1; block < kMaxBlocks; ++block)
      least = std::min(least, std::min(kLonePenalty * unrest[block], std::max(unrest[block - 1], unrest[block])));
    return [cut = lines, blocks, unrest, limit = 2 * least](Index block) {
      const auto weight_of = [limit](Real own) -> double {
        const Real ratio = own > limit ? limit / own : 1;
        return (ratio * ratio) * (ratio * ratio);
      };
      const Index earlier = std::max<Index>(block - 1, 0);
      const double pair = block > 0 ? weight_of(std::max(unrest[earlier], unrest[block])) : 0;
      const double of_earlier = pair / 2 * static_cast<double>(cut.block_size(earlier));
      const double of_own =
          (pair / 2 + weight_of(kLonePenalty * unrest[block])) * static_cast<double>(cut.block_size(block));
      const double tilt = pair * (blocks[earlier].tilt - blocks[block].tilt);
      return Total{of_earlier * blocks[earlier].mean + of_own * blocks[block].mean + tilt, of_earlier + of_own};
    };
  }

  REFOCAL_HD void finish(Index line, Total total) const {
    const double first = *lines.line(line);
    const double mean = total.sum / total.weight;
    const auto rounded = static_cast<Real>(first + mean);
    baselines[line] = {rounded, static_cast<Real>((first - rounded) + mean)};
  }

  /// The unrest of so many blocks from `first` on. The loops have fixed lengths, which keeps them in a GPU's registers
  /// and in a CPU's vectors.
  template <int kCount>
  [[nodiscard]] REFOCAL_HD std::array<Real, kCount> unrest_of(Index line, int first) const {
    constexpr Real kNever = std::numeric_limits<Real>::infinity();
    constexpr int kRanks = kMaxBlocks / 4 + 1;
    const BlockMoments* const blocks = moments + line * lines.blocks;
    std::array<Real, kCount> means{};
    std::array<Real, kCount> unrest{};
    std::array<std::array<Real, kCount>, kRanks> nearest{};
    for (int i = 0; i < kCount; ++i) {
      const bool exists = first + i < lines.blocks;
      means[i] = exists ? static_cast<Real>(blocks[first + i].mean - blocks[lines.blocks - 1].mean) : 0;
      unrest[i] = exists ? static_cast<Real>(blocks[first + i].deviation) : kNever;
      for (auto& distances : nearest) distances[i] = kNever;
    }
    for (Index other = 0; other < lines.blocks; ++other) {
      const auto mean = static_cast<Real>(blocks[other].mean - blocks[lines.blocks - 1].mean);
      for (int i = 0; i < kCount; ++i) {
        Real distance = std::abs(means[i] - mean);
        for (auto& distances : nearest) {
          const Real earlier = distances[i];
          distances[i] = std::min(earlier, distance);
          distance = std::max(earlier, distance);
        }
      }
    }
    // A quarter of the blocks must agree with an early one. Half as many do for a late one, since a receiver that
    // recovers from a bang comes to rest last.
    for (int i = 0; i < kCount; ++i) {
      const Index enough = 2 * Index{first + i} < lines.blocks ? lines.blocks / 4 : (lines.blocks + 4) / 8;
      for (int rank = 0; rank < kRanks; ++rank) unrest[i] += rank == enough ? nearest[rank][i] : 0;
    }
    return unrest;
  }
};

/// Computes to = from - baseline, with a row for each trace and a column for each sample.
template <class Real>
struct SubtractBaselineKernel {
  TraceLines<Real> lines;
  const Baseline<Real>* baselines;
  Real* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Index first = row * lines.samples;
    const auto less = [](Real value, Baseline<Real> baseline) { return (value - baseline.rounded) - baseline.rest; };
    if (lines.parts == 1) {
      return columns.fill(to + first,
                          [&, baseline = baselines[row]](Index i) { return less(lines.numbers[first + i], baseline); });
    }
    const auto* const from = reinterpret_cast<const Complex<Real>*>(lines.numbers) + first;
    columns.fill(reinterpret_cast<Complex<Real>*>(to) + first,
                 [&, real = baselines[2 * row], imaginary = baselines[2 * row + 1]](Index i) {
                   return Complex<Real>{less(from[i].re, real), less(from[i].im, imaginary)};
                 });
  }
};

}  // namespace refocal
