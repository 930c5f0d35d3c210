#pragma once

#include <cstddef>
#include <vector>

#include "engine/core/array_spec.hpp"

namespace refocal {

/// A run of indices along an axis. One that runs past the axis's end is wrapped: it goes on at index 0.
struct Interval {
  Index begin = 0;
  Index size = 0;

  [[nodiscard]] Index end() const { return begin + size; }
  bool operator==(const Interval&) const = default;
};

/// A box in an array.
using Region = std::vector<Interval>;

Region whole(const Shape& shape);
Shape shape_of(const Region& region);
bool is_empty(const Region& region);

/// Whether the region is contiguous in a dense array of this shape.
bool is_contiguous(const Region& region, const Shape& shape);

/// The offset in elements of `part`'s first corner within a dense copy of `outer`.
Index offset_in(const Region& part, const Region& outer);

/// The `index`th of the tiles that cover an array, counted with the last axis fastest. Edge tiles are clipped.
Region nth_tile(const Shape& shape, const Shape& tile, Index index);
Shape tile_counts(const Shape& shape, const Shape& tile);

/// The intersection of two regions, which may be empty.
Region intersect(const Region& first, const Region& second);

/// The tiles that meet a region which is not empty, as a box of their indices.
Region tiles_under(const Region& region, const Shape& tile);

/// The tile with these indices, not clipped.
Region tile_at(const Shape& position, const Shape& tile);

/// The position of a region's `index`th element.
Shape nth_position(const Region& region, Index index);

/// A tile of about this many elements that is contiguous in a dense array. If `unit` is given, the tile is a whole
/// multiple of it, except where the array ends.
Shape dense_tile(const Shape& shape, Index elements, Shape unit = {});

/// The storage chunks of an array that can only be decoded a chunk at a time, as a compressed one.
struct ChunkLayout {
  /// The shape of a storage chunk. It is empty if any part of the array can be read by itself.
  Shape storage_chunk;
  Index storage_chunk_bytes = 0;
};

/// Memory that holds one region of an array densely, and so knows its place in the whole.
template <class Byte>
struct BasicBlock {
  Byte* data = nullptr;
  Region region;

  template <class T>
  [[nodiscard]] auto* as() const {
    return reinterpret_cast<std::conditional_t<std::is_const_v<Byte>, const T, T>*>(data);
  }
};

using Block = BasicBlock<std::byte>;
using ConstBlock = BasicBlock<const std::byte>;

/// A piece of a wrapped region that lies inside the array.
struct UnwrappedPiece {
  Region part;
  /// The wrapped region, moved by whole periods so that it contains `part`.
  Region frame;
};

std::vector<UnwrappedPiece> unwrap(const Region& region, const Shape& shape);

}  // namespace refocal
