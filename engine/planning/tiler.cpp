#include "engine/planning/tiler.hpp"

namespace refocal {
namespace {

/// A chunk this many halos long reads at most a quarter more than it must.
constexpr Index kHalosPerChunk = 4;
/// Shorter rows waste most of a cache line or a memory transaction.
constexpr Index kShortestRow = 64;
/// Beyond one for each stream: one buffer that the host works on, and one that waits.
constexpr Index kSpareBuffers = 2;
/// A step's scratch is commonly this many buffers.
constexpr Index kBuffersInScratch = 4;
constexpr int kFullSqueeze = 62;

double ratio(Index amount, Index limit) { return static_cast<double>(amount) / static_cast<double>(limit); }

bool fits(const Pass& pass, const MemoryUse& caps) {
  return pass.device_bytes() <= caps.device && pass.host_bytes() <= caps.host;
}

/// From the most overlap to none.
std::vector<Concurrency> concurrencies(Index streams) {
  std::vector<Concurrency> choices;
  for (; streams >= 1; streams /= 2) choices.push_back({streams, streams + kSpareBuffers});
  choices.push_back({});
  return choices;
}

}  // namespace

Tiler::Tiler(Graph steps) : steps_(std::move(steps)), domain_(steps_.nodes.back().step->signature().extents()) {
  for (std::size_t axis = 0; axis < domain_.size(); ++axis) cuts_.push_back(trace_cut(steps_, axis));
}

Shape Tiler::floor(int squeeze) const {
  Shape tile = domain_;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    const std::optional<Cut>& cut = cuts_[axis];
    if (!cut) continue;
    const Index worthwhile =
        std::max({kHalosPerChunk * cut->halo, cut->worthwhile, axis + 1 == tile.size() ? kShortestRow : 1});
    tile[axis] = std::min(tile[axis], std::max<Index>(worthwhile >> squeeze, 1));
  }
  return tile;
}

template <class Load>
Shape Tiler::shrink(Shape tile, const Shape& least, Load load) const {
  for (std::size_t axis = 0; axis < tile.size() && load(tile) > 1; ++axis) {
    Index low = std::min(least[axis], tile[axis]);
    Index high = tile[axis];
    tile[axis] = low;
    const double goal = std::max(load(tile), 1.0);
    while (low < high) {
      tile[axis] = (low + high + 1) / 2;
      if (load(tile) <= goal) {
        low = tile[axis];
      } else {
        high = tile[axis] - 1;
      }
    }
    tile[axis] = low;
  }
  return tile;
}

double Tiler::load_on_targets(const Shape& tile, const Limits& limits) const {
  const Pass pass(steps_, cuts_, tile, {});
  Index input = 0;
  Index largest = 0;
  for (const ArrayId array : steps_.inputs) input += pass.arrays[array].bytes;
  for (const Slot& slot : pass.arrays) largest = std::max(largest, slot.bytes);
  for (const Slot& slot : pass.scratch) largest = std::max(largest, slot.bytes / kBuffersInScratch);
  return std::max(ratio(input, limits.chunk_input_bytes), ratio(largest, limits.chunk_buffer_bytes));
}

std::optional<Pass> Tiler::fit(const Limits& limits) const {
  const Shape wanted = shrink(domain_, floor(0), [&](const Shape& tile) { return load_on_targets(tile, limits); });
  // Give up streams before cutting into chunks that are mostly halo.
  for (int squeeze = 0;; ++squeeze) {
    const Shape least = floor(squeeze);
    for (const Concurrency& concurrency : concurrencies(limits.streams)) {
      const auto make = [&](const Shape& tile) { return Pass(steps_, cuts_, tile, concurrency); };
      if (Pass pass = make(wanted); fits(pass, limits.caps)) return pass;
      if (!fits(make(least), limits.caps)) continue;
      Pass pass = make(shrink(wanted, least, [&](const Shape& tile) {
        const Pass trial = make(tile);
        return std::max(ratio(trial.device_bytes(), limits.caps.device), ratio(trial.host_bytes(), limits.caps.host));
      }));
      // Holding an array can make a smaller chunk need more memory, which misleads the search.
      return fits(pass, limits.caps) ? std::move(pass) : make(least);
    }
    if (least == floor(kFullSqueeze)) return std::nullopt;
  }
}

double Tiler::excess(const Limits& limits) const { return std::max(load_on_targets(floor(0), limits), 1.0); }

Pass Tiler::smallest() const { return {steps_, cuts_, floor(kFullSqueeze), {}}; }

}  // namespace refocal
