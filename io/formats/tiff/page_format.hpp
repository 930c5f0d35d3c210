#pragma once

// How a page's pixels are stored. A block is a strip or a tile.

#include "engine/core/region.hpp"
#include "io/formats/tiff/tags.hpp"

namespace refocal::tiff {

/// The axes of a page. Few pages are volumes, so its depth is mostly 1.
enum PageAxis : std::uint8_t { kDepth, kRows, kColumns, kSamples, kPageRank };

struct PageFormat {
  ArraySpec spec;
  Shape block;
  /// What a sample takes in the file. Each row starts at a whole byte.
  Index bits = 0;
  /// These are TIFF's codes.
  Index compression = 0;
  Index predictor = 0;
  bool is_tiled = false;
  /// Whether each byte is filled from its lowest bit.
  bool is_bit_reversed = false;

  /// Throws InputError if the page is damaged, or of a kind that cannot be read.
  static PageFormat of(const Tags& tags);

  [[nodiscard]] bool is_compressed() const;
  /// Whether each sample has a plane of its own.
  [[nodiscard]] bool is_planar() const { return block[kSamples] < spec.shape[kSamples]; }
  /// Whether samples take fewer bits in the file than in their type.
  [[nodiscard]] bool is_packed() const { return bits != 8 * spec.dtype.bytes(); }
  /// Whether the page is a dense array, once its blocks lie in order.
  [[nodiscard]] bool is_dense() const { return !is_planar() && !is_packed() && !is_bit_reversed; }

  [[nodiscard]] Index block_count() const { return element_count(tile_counts(spec.shape, block)); }
  /// A block's place in the page's lists, from its indices along the page's axes.
  [[nodiscard]] Index block_number(const Shape& position) const;
  /// These are sizes before compression.
  [[nodiscard]] Index row_bytes() const { return ceil_div(block[kColumns] * block[kSamples] * bits, 8); }
  [[nodiscard]] Index block_bytes(Index number) const;
  /// Of a page in strips.
  [[nodiscard]] Index page_bytes() const;

  bool operator==(const PageFormat&) const = default;
};

/// Where each of a page's blocks lies in the file. One that was never written has no size. Throws InputError unless all
/// lie within the file, and can hold their pixels.
std::vector<Interval> find_blocks(const Tags& tags, const PageFormat& format);

/// Where the page starts, if it is in uncompressed strips that follow each other. Otherwise it is 0.
Index contiguous_start(const PageFormat& format, const std::vector<Interval>& blocks);

}  // namespace refocal::tiff
