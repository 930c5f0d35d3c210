#pragma once

#include "engine/backends/cuda/kernel.hpp"
#include "stages/convolve/blocks.hpp"
#include "stages/convolve/shared_rows.hpp"

namespace refocal::cuda {

inline constexpr int kDirectThreadBits = 6;
inline constexpr int kDirectThreads = 1 << kDirectThreadBits;

struct DirectTiling {
  /// A block has 2^across_bits threads in a row.
  int across_bits;
  /// Outputs in a tile.
  int width;
  int height;
  /// Taps in a block, which bounds shared memory.
  int block_columns;
  int block_rows;
  /// So many blocks are summed apart, and then added to the output. That bounds the rounding error.
  int blocks_at_once;
  Pitches pitches;
  int shared_tile_size;
  Index across;
  Index down;
  Index tiles;
};

/// Sums tap by tap. It takes all tiles, unless `redone` has records.
template <class In, class Tap>
struct FilterTiles {
  static constexpr LaunchBounds kBounds{kDirectThreads, 8};
  FilterChunk<In, Tap> chunk;
  DirectTiling tiling{};
  Blocks redone;
  REFOCAL_ON_GPU void operator()() const;
};

}  // namespace refocal::cuda
