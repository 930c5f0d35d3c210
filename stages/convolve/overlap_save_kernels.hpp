#pragma once

// The kernels on either side of overlap-save's transforms.

#include <cstring>

#include "stages/convolve/blocks.hpp"

namespace refocal {

/// An integer that grows with a value's size and is largest for NaN, since loops over those vectorise. It is the bits
/// of a float, or the upper half of a double's.
template <class T>
REFOCAL_HD unsigned size_key(T value) {
  constexpr unsigned kAllButSign = 0x7FFFFFFF;
  if constexpr (kIsComplex<T>) {
    return std::max(size_key(value.re), size_key(value.im));
  } else {
    std::conditional_t<sizeof(T) == sizeof(unsigned), unsigned, Count> bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    if constexpr (sizeof(T) == sizeof(unsigned)) {
      return bits & kAllButSign;
    } else {
      return (static_cast<unsigned>(bits >> 32) & kAllButSign) | (static_cast<unsigned>(bits) != 0 ? 1 : 0);
    }
  }
}

template <class Real>
REFOCAL_HD Real size_from_key(unsigned key) {
  Real size = 0;
  if constexpr (sizeof(Real) == sizeof(key)) {
    std::memcpy(&size, &key, sizeof size);
  } else {
    const Count bits = Count{key} << 32;
    std::memcpy(&size, &bits, sizeof size);
  }
  return size;
}

struct ClearRecordsKernel {
  BlockRecord* records;

  REFOCAL_HD void operator()(Index /*row*/, Columns columns) const {
    for (const Index record : columns) records[record] = {};
  }
};

/// A row for each row of each block. NaN and Inf become zero, so that they do not spread.
template <class In, class Tap>
struct GatherKernel {
  using Out = Product<In, Tap>;

  BlockedChunk<In, Tap> blocked;
  Out* samples;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const BlockGrid& grid = blocked.blocks.grid;
    Out* const line = samples + row * grid.x.size;
    Index block = row;
    const Index y = take_digit(block, grid.y.size);
    const Index z = take_digit(block, grid.z.size);
    const Site start = grid.corner_of(block, blocked.chunk.layout).moved(z, y, 0);
    unsigned peak = 0;
    for_each_sample(blocked.chunk, start, grid.x.size, columns, [&](Index column, In sample) {
      line[column] = promote<Out>(sample);
      peak = std::max(peak, size_key(sample));
    });
    if (peak >= size_key(std::numeric_limits<RealOf<In>>::infinity())) {
      blocked.blocks.flag(block, &BlockRecord::non_finite);
      peak = 0;
      for (const Index column : columns) {
        line[column] = finite_parts(line[column]);
        peak = std::max(peak, size_key(line[column]));
      }
    }
    raise_atomically(blocked.blocks.records[block].sample_peak, peak);
  }
};

/// A row for each block, and a column for each real number in it. Results that wrapped round count too, since their
/// error spreads like any other's.
template <class Real>
struct OutputPeakKernel {
  const Real* results;
  Index columns_a_block;
  BlockRecord* records;

  REFOCAL_HD void operator()(Index block, Columns columns) const {
    unsigned peak = 0;
    for (const Index column : columns) peak = std::max(peak, size_key(results[block * columns_a_block + column]));
    raise_atomically(records[block].output_peak, peak);
  }
};

/// A row for each row of outputs of each block.
template <class In, class Tap>
struct ScatterKernel {
  using Real = RealOf<In>;
  using Out = Product<In, Tap>;

  BlockedChunk<In, Tap> blocked;
  const Out* results;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const BlockGrid& grid = blocked.blocks.grid;
    const WindowedLayout& layout = blocked.chunk.layout;
    Index block = row;
    const Index y = take_digit(block, grid.y.step);
    const Index z = take_digit(block, grid.z.step);
    const Site start = grid.corner_of(block, layout).moved(z, y, 0);
    BlockRecord& record = blocked.blocks.records[block];
    if (start.z >= layout.z.outputs || start.y >= layout.y.outputs || peek(record.failed) != 0) return;
    const Real threshold =
        blocked.rounding.threshold(size_from_key<Real>(record.sample_peak), size_from_key<Real>(record.output_peak));
    if (!is_finite(threshold)) return blocked.blocks.flag(block, &BlockRecord::failed);

    const Out* const line = results + ((block * grid.z.size + z) * grid.y.size + y) * grid.x.size;
    Out* const target = blocked.chunk.output + start.output_offset(layout);
    const Index stride = layout.x.output_stride;
    const Index end = std::min(columns.end(), layout.x.outputs - start.x);
    int doubts = 0;
    for (auto column = columns.begin(); column != end; ++column) {
      target[*column * stride] = line[*column];
      doubts |= size_of(line[*column]) < threshold ? 1 : 0;
    }
    if (doubts == 0) return;
#ifdef __CUDA_ARCH__
    for (auto column = columns.begin(); column != end; ++column) {
      if (size_of(line[*column]) < threshold && !blocked.settle(block, start.moved(0, 0, *column), threshold)) return;
    }
#else
    for (Index first = *columns.begin(); first < end; first += kRun) {
      if (!settle_run(block, start.moved(0, 0, first), line + first, std::min(kRun, end - first), threshold)) return;
    }
#endif
  }

 private:
  static constexpr Index kRun = 32;

  /// A CPU probes neighbouring outputs together, in its vectors.
  bool settle_run(Index block, const Site& start, const Out* values, Index count, Real threshold) const {
    std::array<Real, kRun> weights;  // NOLINT(*-member-init)
    weights.fill(threshold);
    for (Index i = 0; i < count; ++i) weights[i] = size_of(values[i]) < threshold ? 0 : threshold;
    const auto in_doubt = [&] {
      int doubts = 0;
      for (const Real weight : weights) doubts |= weight < threshold ? 1 : 0;
      return doubts != 0;
    };
    for (int first = 0; in_doubt(); first += kProbesAtOnce) {
      if (first < blocked.probe_count) {
        for (int i = first; i < first + kProbesAtOnce; ++i) add_probe(blocked.probes[i], start, count, weights);
        continue;
      }
      for (Index i = 0; i < count; ++i) {
        if (weights[i] < threshold && !blocked.sum_directly(block, start.moved(0, 0, i))) return false;
      }
      break;
    }
    return true;
  }

  void add_probe(const Probe<Real>& probe, const Site& start, Index count, std::array<Real, kRun>& weights) const {
    const Real magnitude = probe.magnitude;
    const Site first = start.moved(probe.z, probe.y, probe.x);
    const WindowedLayout& layout = blocked.chunk.layout;
    const WindowedAxis::Stretch stretch = layout.x.stretch(first.x, kRun);
    if (stretch.end - stretch.begin < kRun || layout.x.input_stride != 1) {
      return for_each_sample(blocked.chunk, first, count, Columns(0, count, 1),
                             [&](Index i, In sample) { weights[i] += size_of(sample) * magnitude; });
    }
    const Index row = add_offsets(first.box.input, layout.locate_row(first.z, first.y));
    if (row == kNowhere) return;
    const In* const samples = blocked.chunk.input + row + stretch.origin;
    for (Index i = 0; i < kRun; ++i) weights[i] += size_of(samples[i]) * magnitude;
  }
};

}  // namespace refocal
