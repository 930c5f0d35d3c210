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

/// Copies the samples into blocks, a band of rows at a time. NaN and Inf become zero, so that they do not spread.
template <class In, class Tap>
struct GatherKernel {
  using Out = Product<In, Tap>;
  /// A band is long enough to pay for finding its block.
  static constexpr Index kBandRows = 8;

  BlockedChunk<In, Tap> blocked;
  Out* samples;

  [[nodiscard]] REFOCAL_HD Index bands_per_plane() const { return ceil_div(blocked.blocks.grid.y.size, kBandRows); }

  REFOCAL_HD void operator()(Index band, Columns columns) const {
    const BlockGrid& grid = blocked.blocks.grid;
    Index block = band;
    const Index top = take_digit(block, bands_per_plane()) * kBandRows;
    Out* const plane = samples + block * grid.y.size * grid.x.size;
    const Index z = take_digit(block, grid.z.size);
    const Site corner = grid.corner_of(block, blocked.chunk.layout);
    const Index bottom = std::min(top + kBandRows, grid.y.size);
    unsigned peak = 0;
    for (Index y = top; y < bottom; ++y) {
      Out* const line = plane + y * grid.x.size;
      for_each_sample(blocked.chunk, corner.moved(z, y, 0), grid.x.size, columns, [&](Index x, In sample) {
        line[x] = promote<Out>(sample);
        peak = std::max(peak, size_key(sample));
      });
    }
    if (peak >= size_key(std::numeric_limits<RealOf<In>>::infinity())) {
      blocked.blocks.flag(block, &BlockRecord::non_finite);
      peak = 0;
      for (Out* line = plane + top * grid.x.size; line < plane + bottom * grid.x.size; line += grid.x.size) {
        for (const Index x : columns) {
          line[x] = finite_parts(line[x]);
          peak = std::max(peak, size_key(line[x]));
        }
      }
    }
    atomic_max(blocked.blocks.records[block].sample_peak, peak);
  }
};

/// Finds each block's largest result, with a column for each real number. Results that wrapped round count too, since
/// their error spreads like any other's.
template <class Real>
struct OutputPeakKernel {
  const Real* results;
  Index columns_per_block;
  BlockRecord* records;

  REFOCAL_HD void operator()(Index block, Columns columns) const {
    unsigned peak = 0;
    for (const Index column : columns) peak = std::max(peak, size_key(results[block * columns_per_block + column]));
    atomic_max(records[block].output_peak, peak);
  }
};

/// A block's threshold, from the peaks that GatherKernel and OutputPeakKernel found.
template <class Real>
REFOCAL_HD Real threshold_of(const RoundingModel<Real>& rounding, const BlockRecord& record) {
  return rounding.threshold(size_from_key<Real>(record.sample_peak), size_from_key<Real>(record.output_peak));
}

}  // namespace refocal
