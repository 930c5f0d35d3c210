#include "engine/planner/tiler.hpp"

namespace refocal {
namespace {

/// A chunk this many halos long reads at most a quarter more than it must.
constexpr Index kHalosPerChunk = 4;
/// Shorter rows waste most of a cache line or a memory transaction.
constexpr Index kShortestRow = 64;
/// The ring has this many buffers beyond one for each stream: one that the host works on, and one that waits.
constexpr Index kSpareBuffers = 2;
/// A step's scratch is commonly this many buffers.
constexpr Index kBuffersInScratch = 4;
constexpr int kMaxHalvings = 62;
constexpr int kHalvingsOfPreferred = 3;
/// A change of shape is taken only if it brings the cost of reading and writing below this fraction.
constexpr double kWorthwhileCost = 0.9;

double ratio(Index amount, Index limit) { return static_cast<double>(amount) / static_cast<double>(limit); }

bool fits(const Pass& pass, const MemoryUse& caps) {
  return pass.device_bytes() <= caps.device && pass.host_bytes() <= caps.host;
}

/// Lists the choices from the most overlap to none.
std::vector<Concurrency> concurrencies(Index streams) {
  std::vector<Concurrency> choices;
  for (; streams >= 1; streams /= 2) choices.push_back({streams, streams + kSpareBuffers});
  choices.push_back({});
  return choices;
}

}  // namespace

Tiler::Tiler(Graph steps)
    : steps_(std::move(steps)), domain_(steps_.nodes.back().step->signature().extents()), cuts_(find_cuts(steps_)) {}

Shape Tiler::floor(int halvings) const {
  Shape tile = domain_;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    const std::optional<Cut>& cut = cuts_[axis];
    if (!cut) continue;
    const Index worthwhile =
        std::max({kHalosPerChunk * cut->halo, cut->worthwhile, axis + 1 == tile.size() ? kShortestRow : 1});
    // Where the halos of several steps add up to more than the chunk, a further pass is less work.
    const Index stacked_halo = cut->halo - cut->widest_step_halo;
    const Index wanted = halvings < 0 ? std::max(worthwhile, cut->preferred >> (halvings + kHalvingsOfPreferred))
                                      : worthwhile >> halvings;
    tile[axis] = std::min(tile[axis], std::max({wanted, stacked_halo, Index{1}}));
  }
  return tile;
}

int Tiler::first_halving(const Limits& limits) const {
  return limits.is_gpu && floor(-kHalvingsOfPreferred) != floor(0) ? -kHalvingsOfPreferred : 0;
}

template <class Load>
Shape Tiler::shrink(Shape tile, const Shape& minimum, Load load) const {
  for (std::size_t axis = 0; axis < tile.size() && load(tile) > 1; ++axis) {
    const std::optional<Cut>& cut = cuts_[axis];
    Index low = std::min(minimum[axis], tile[axis]);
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
    const Index aligned = cut && low < domain_[axis] ? low - low % cut->alignment : low;
    tile[axis] = aligned >= minimum[axis] ? aligned : low;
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
  return std::max(
      {ratio(input, limits.chunk_input_bytes), ratio(largest, limits.chunk_buffer_bytes), load_on_work(tile, limits)});
}

double Tiler::load_on_work(const Shape& tile, const Limits& limits) const {
  double load = 0;
  for (auto node = steps_.nodes.begin(); const Region& domain : cover_at_most(steps_, cuts_, tile).nodes) {
    const double work = node++->step->signature().work_for(shape_of(domain), limits.cost_of_double);
    load += work / static_cast<double>(limits.chunk_work);
  }
  return load;
}

Shape Tiler::wanted_tile(const Limits& limits) const {
  Shape tile =
      shrink(domain_, floor(first_halving(limits)), [&](const Shape& trial) { return load_on_targets(trial, limits); });
  const auto work = [&](const Shape& trial) { return load_on_work(trial, limits); };
  for (int halvings = first_halving(limits) + 1; limits.is_gpu && halvings <= kMaxHalvings && work(tile) > 1;
       ++halvings)
    tile = shrink(tile, floor(halvings), work);
  return tile;
}

std::optional<Pass> Tiler::fit(const Limits& limits) const {
  std::optional<Pass> pass = fit_caps(limits);
  while (pass) {
    std::optional<Pass> better = with_longer_runs(*pass, limits);
    if (!better) break;
    pass = std::move(better);
  }
  return pass;
}

std::optional<Pass> Tiler::fit_caps(const Limits& limits) const {
  // Most trials fail by far, and this spares them the search.
  if (const Pass minimum = smallest();
      minimum.device_bytes() / 4 > limits.caps.device || minimum.host_bytes() / 4 > limits.caps.host)
    return std::nullopt;
  const Shape wanted = wanted_tile(limits);
  // Give up streams before cutting into chunks that are mostly halo.
  for (int halvings = first_halving(limits);; ++halvings) {
    Shape minimum = floor(halvings);
    std::ranges::transform(minimum, wanted, minimum.begin(), std::ranges::min);
    for (const Concurrency& concurrency : concurrencies(limits.streams)) {
      const auto make = [&](const Shape& tile) { return Pass(steps_, cuts_, tile, concurrency); };
      if (Pass pass = make(wanted); fits(pass, limits.caps)) return pass;
      if (!fits(make(minimum), limits.caps)) continue;
      Pass pass = make(shrink(wanted, minimum, [&](const Shape& tile) {
        const Pass trial = make(tile);
        return std::max(ratio(trial.device_bytes(), limits.caps.device), ratio(trial.host_bytes(), limits.caps.host));
      }));
      // Keeping a loop-invariant array can make a smaller chunk need more memory, which misleads the search.
      return fits(pass, limits.caps) ? std::move(pass) : make(minimum);
    }
    if (floor(halvings) == floor(kMaxHalvings)) return std::nullopt;
  }
}

std::optional<Pass> Tiler::with_longer_runs(const Pass& pass, const Limits& limits) const {
  const auto run_bytes = static_cast<double>(limits.run_bytes);
  const auto cost = [&](const Traffic& traffic) { return traffic.bytes + run_bytes * traffic.breaks; };
  const Traffic present = pass.traffic();
  if (present.bytes >= run_bytes * present.breaks) return std::nullopt;
  // Half of each cap is left for intermediates and cached storage chunks, which gain more from it.
  const MemoryUse room{std::max(pass.device_bytes(), limits.caps.device / 2),
                       std::max(pass.host_bytes(), limits.caps.host / 2)};
  const double max_load = std::max(load_on_targets(pass.tile, limits), limits.max_growth);
  std::optional<Pass> best;
  double to_beat = kWorthwhileCost * cost(present);
  const auto consider = [&](const Shape& tile, Index streams) {
    std::optional<Pass> trial = with_tile(tile, streams, room);
    if (!trial || !fits(*trial, room) || cost(trial->traffic()) >= to_beat || load_on_targets(tile, limits) > max_load)
      return;
    if (limits.is_gpu && load_on_work(tile, limits) > 1) return;
    if (trial->concurrency.streams < std::min({pass.concurrency.streams, trial->chunks, Index{2}})) return;
    to_beat = cost(trial->traffic());
    best = std::move(trial);
  };
  const auto doubled = [&](std::size_t axis) {
    Shape tile = pass.tile;
    tile[axis] = std::min(2 * tile[axis], domain_[axis]);
    return tile;
  };
  const Shape minimum = floor(first_halving(limits));
  for (std::size_t wider = 0; wider < domain_.size(); ++wider) {
    for (std::size_t narrower = 0; narrower < domain_.size() && pass.tile[wider] < domain_[wider]; ++narrower) {
      Shape tile = doubled(wider);
      tile[narrower] = ceil_div(tile[narrower], 2);
      if (tile[narrower] >= minimum[narrower] && tile[narrower] < pass.tile[narrower])
        consider(tile, pass.concurrency.streams);
    }
  }
  if (best) return best;
  // Larger chunks need fewer streams to keep the disk busy.
  const Index fewer = std::max(pass.concurrency.streams / 2, std::min<Index>(pass.concurrency.streams, 2));
  for (std::size_t wider = 0; wider < domain_.size(); ++wider) {
    if (pass.tile[wider] < domain_[wider]) consider(doubled(wider), fewer);
  }
  return best;
}

std::optional<Pass> Tiler::with_tile(const Shape& tile, Index streams, const MemoryUse& caps) const {
  if (tile.size() != domain_.size()) return std::nullopt;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    if (tile[axis] != domain_[axis] && (!cuts_[axis] || tile[axis] < 1 || tile[axis] > domain_[axis]))
      return std::nullopt;
  }
  for (const Concurrency& concurrency : concurrencies(streams)) {
    if (Pass pass(steps_, cuts_, tile, concurrency); fits(pass, caps)) return pass;
  }
  return Pass(steps_, cuts_, tile, {});
}

double Tiler::excess(const Limits& limits) const {
  return std::max(load_on_targets(floor(first_halving(limits)), limits), 1.0);
}

Pass Tiler::smallest() const { return {steps_, cuts_, floor(kMaxHalvings), {}}; }

}  // namespace refocal
