#pragma once

#include <array>
#include <deque>

#include "engine/core/region.hpp"
#include "engine/platform/file.hpp"

namespace refocal::hdf5 {

/// The B-tree, of version 1, that lists the chunks of a dataset which grows along one axis.
///
/// HDF5 splits full nodes and moves their entries, so a kill during its flush can lose chunks that were long stored,
/// and a reader can miss them. This tree has all of its levels from the start, and fills its nodes from left to right.
/// An entry never moves, and is written before the count that takes it in.
class ChunkIndex {
 public:
  /// A chunk spans the dataset but for `axis`.
  ChunkIndex(std::size_t rank, std::size_t axis, Index frames_per_chunk);

  [[nodiscard]] Index count() const { return count_; }
  /// This holds once a chunk has been added.
  [[nodiscard]] Index root() const { return levels_.back().front().address; }

  /// Lists the next chunk, as yet unseen by readers. New nodes go at `end`, which moves on.
  void add(const platform::File& file, Interval chunk, Index& end);

  /// Lets readers find this many chunks.
  void publish(const platform::File& file, Index chunks);

 private:
  struct Node {
    Index address = 0;
    Index left = 0;
    /// The number of the first chunk below it.
    Index first = 0;
    /// The count of entries that the file has.
    Index entries = 1;
  };

  static constexpr std::size_t kLevels = 6;

  /// How many chunks lie below one entry at this level.
  static Index span_of(std::size_t level);
  [[nodiscard]] Index entry_offset(Index entry) const;
  [[nodiscard]] Index write_node(const platform::File& file, std::size_t level, const Node& node) const;

  Index key_bytes_;
  std::size_t axis_;
  Index frames_per_chunk_;
  Index count_ = 0;
  /// The nodes that may still change, with the leaves first.
  std::array<std::deque<Node>, kLevels> levels_;
};

}  // namespace refocal::hdf5
