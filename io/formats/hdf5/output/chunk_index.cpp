#include "io/formats/hdf5/output/chunk_index.hpp"

#include <algorithm>
#include <cstring>

#include "engine/core/error.hpp"
#include "io/formats/hdf5/output/object_header.hpp"

namespace refocal::hdf5 {
namespace {

// A node is "TREE", its type, its level, its count of entries and its two siblings. Keys and children follow in turn,
// with a key at each end. A key is a chunk's size, its mask of filters, its corner, and a further 0.

constexpr Index kEntriesPerNode = 64;
constexpr Index kCountOffset = 6;
constexpr Index kNodePrefixBytes = 24;
constexpr Index kAddressBytes = 8;

void put_field(std::span<std::byte> into, Index offset, Index number, Index bytes) {
  std::memcpy(into.data() + offset, &number, bytes);
}

std::array<std::byte, kNodePrefixBytes> node_prefix(std::size_t level, Index entries, Index left, Index right) {
  constexpr Index kOfChunks = 1;
  std::array<std::byte, kNodePrefixBytes> prefix{std::byte{'T'}, std::byte{'R'}, std::byte{'E'}, std::byte{'E'}};
  put_field(prefix, 4, kOfChunks, 1);
  put_field(prefix, 5, static_cast<Index>(level), 1);
  put_field(prefix, kCountOffset, entries, 2);
  put_field(prefix, 8, left, kAddressBytes);
  put_field(prefix, 16, right, kAddressBytes);
  return prefix;
}

}  // namespace

ChunkIndex::ChunkIndex(std::size_t rank, std::size_t axis, Index frames_per_chunk)
    : key_bytes_(8 + 8 * (static_cast<Index>(rank) + 1)), axis_(axis), frames_per_chunk_(frames_per_chunk) {}

Index ChunkIndex::span_of(std::size_t level) { return level == 0 ? 1 : kEntriesPerNode * span_of(level - 1); }

Index ChunkIndex::entry_offset(Index entry) const { return kNodePrefixBytes + entry * (key_bytes_ + kAddressBytes); }

/// The corners of all its chunks are known already. Returns its size.
Index ChunkIndex::write_node(const platform::File& file, std::size_t level, const Node& node) const {
  std::vector<std::byte> bytes(entry_offset(kEntriesPerNode) + key_bytes_);
  std::ranges::copy(node_prefix(level, node.entries, node.left, kNoAddress), bytes.begin());
  for (Index key = 0; key <= kEntriesPerNode; ++key) {
    put_field(bytes, entry_offset(key) + 8 + 8 * static_cast<Index>(axis_),
              (node.first + key * span_of(level)) * frames_per_chunk_, 8);
  }
  file.write(node.address, bytes.data(), std::ssize(bytes));
  return std::ssize(bytes);
}

void ChunkIndex::add(const platform::File& file, Interval chunk, Index& end) {
  REFOCAL_CHECK(count_ < span_of(kLevels));
  Index child = chunk.begin;
  for (std::size_t level = 0; level < kLevels && count_ % span_of(level) == 0; ++level) {
    std::deque<Node>& nodes = levels_[level];
    const Index entry = count_ / span_of(level) % kEntriesPerNode;
    if (entry == 0) {
      const Node node{round_up(end, kAddressBytes), nodes.empty() ? kNoAddress : nodes.back().address, count_};
      end = node.address + write_node(file, level, node);
      nodes.push_back(node);
    }
    const Index key = nodes.back().address + entry_offset(entry);
    if (level == 0) write_number(file, key, chunk.size);  // The upper half is the mask, which skips no filter.
    write_number(file, key + key_bytes_, std::exchange(child, nodes.back().address));
  }
  ++count_;
}

void ChunkIndex::publish(const platform::File& file, Index chunks) {
  REFOCAL_CHECK(chunks <= count_);
  for (std::size_t level = 0; level < kLevels; ++level) {
    for (std::deque<Node>& nodes = levels_[level]; !nodes.empty() && nodes.front().first < chunks; nodes.pop_front()) {
      Node& node = nodes.front();
      const Index entries = std::min(kEntriesPerNode, ceil_div(chunks - node.first, span_of(level)));
      const Index right = nodes.size() > 1 && nodes[1].first < chunks ? nodes[1].address : kNoAddress;
      if (entries > node.entries || right != kNoAddress)
        file.write(node.address, node_prefix(level, entries, node.left, right).data(), kNodePrefixBytes);
      node.entries = entries;
      if (right == kNoAddress) break;
    }
  }
}

}  // namespace refocal::hdf5
