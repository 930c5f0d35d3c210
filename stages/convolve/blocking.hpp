#pragma once

#include <bit>

#include "ops/scratch.hpp"
#include "stages/convolve/block_grid.hpp"
#include "stages/convolve/filter.hpp"

namespace refocal {

inline Index power_of_two_from(Index least) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(least)));
}

/// The blocks of one chunk of overlap-save, and their transforms.
struct Blocking {
  BlockGrid grid;
  FftLayout forward;
  FftLayout inverse;

  Blocking(const Filter& filter, const Shape& block, Shape tile);

  [[nodiscard]] Index bins() const { return element_count(forward.spectrum_sizes()); }
  /// There is one for each block, and one for the summary.
  [[nodiscard]] Index records() const { return grid.count + 1; }
  [[nodiscard]] Index record_bytes() const { return carved_bytes(records() * Index{sizeof(BlockRecord)}); }

  /// The samples come first in the scratch, then their spectra, and then the transforms' work area. Complex blocks are
  /// transformed in place.
  [[nodiscard]] Index spectra_at() const;
  [[nodiscard]] Index work_at() const;
  [[nodiscard]] Index transform_bytes() const { return work_at() + forward.work_bytes(); }

  /// The repair of one block, on either back end. It reuses the blocks' memory, which is free by then.
  [[nodiscard]] Index repair_bytes() const;
};

/// The size of short blocks along each window. Those stay in the caches, and suit any chunk.
Shape short_block(const Filter& filter);

/// The signature of a step that filters by overlap-save.
Signature overlap_save_signature(const Filter& filter);

}  // namespace refocal
