#pragma once

// A shard is a chunk that holds smaller ones, each encoded by itself, and an index of where they lie.

#include "engine/core/region.hpp"
#include "io/formats/zarr/decoder.hpp"

namespace refocal::zarr {

struct Sharding {
  /// How many inner chunks a shard has along each axis.
  Shape counts;
  ArraySpec inner;
  DecoderChain inner_decoders;
  /// The stored index has a fixed size.
  DecoderChain index_decoders;
  bool has_index_at_start = false;

  /// Where the index lies in a shard of this size. Throws DamagedChunk.
  [[nodiscard]] Interval locate_index(Index shard_bytes) const;

  /// Where each inner chunk lies, in storage order. One that was never written is empty. Throws DamagedChunk.
  [[nodiscard]] std::vector<Interval> decode_index(ConstBytes stored, Index shard_bytes) const;
};

/// For shards that other codecs wrap, so that they can only be decoded whole. `fill` is one element.
void add_whole_shards(const Sharding& sharding, const std::vector<std::byte>& fill, DecoderChain& chain);

/// Repeats one element.
void fill_with(ConstBytes element, Bytes target);

}  // namespace refocal::zarr
