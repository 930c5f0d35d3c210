#include "engine/planner/sharing.hpp"

#include <algorithm>

#include "engine/core/error.hpp"

namespace refocal {
namespace {

/// The largest number of chunks from the start of `left` that form a box. A box has all of the faster axes, and part of
/// one slower axis.
Index chunks_in_next_box(const Pass& pass, Interval left) {
  const Shape counts = tile_counts(pass.last_step().extents(), pass.tile);
  Index stride = 1;
  for (std::size_t i = pass.order.size(); i-- > 0;) {
    const Index count = counts[pass.order[i]];
    const Index steps = std::min(count - left.begin / stride % count, left.size / stride);
    if (steps < count) return steps * stride;
    stride *= count;
  }
  return stride;
}

}  // namespace

Interval chunks_of(const Pass& pass, const Share& share) {
  const Index tiles = pass.chunks / pass.partials;
  // Rounding up keeps the first share, whose times are reported, from being idle.
  const auto start_of = [&](Index number) { return ceil_div(tiles * number, share.count) * pass.partials; };
  return {start_of(share.number), start_of(share.number + 1) - start_of(share.number)};
}

std::vector<Region> boxes_of(const Pass& pass, ArrayId output, const Share& share) {
  std::vector<Region> boxes;
  for (Interval left = chunks_of(pass, share); left.size > 0;) {
    const Index chunks = chunks_in_next_box(pass, left);
    Region domain = pass.chunk(left.begin);
    const Region last = pass.chunk(left.begin + chunks - 1);
    for (std::size_t axis = 0; axis < domain.size(); ++axis) domain[axis].size = last[axis].end() - domain[axis].begin;
    if (const Region box = pass.cover(domain).transferred(output); !is_empty(box)) boxes.push_back(box);
    left = {left.begin + chunks, left.size - chunks};
  }
  return boxes;
}

std::vector<Interval> chunks_left(const Plan& plan, const Share& share, const Checkpoint& start) {
  const Shape saved = chunks_saved(plan, start);
  std::vector<Interval> left;
  for (std::size_t pass = 0; pass < saved.size(); ++pass) {
    const Interval own = chunks_of(plan.passes[pass], share);
    const Index first = std::clamp(saved[pass], own.begin, own.end());
    left.push_back({first, own.end() - first});
  }
  return left;
}

Index chunks_spared(const Plan& plan, const Share& share, const Checkpoint& start) {
  Index spared = 0;
  for (const Pass& pass : plan.passes) spared += chunks_of(pass, share).size;
  for (const Interval& left : chunks_left(plan, share, start)) spared -= left.size;
  return spared;
}

const Pass& writer_of(const Plan& plan, ArrayId array) {
  const auto writes_it = [&](const Pass& pass) { return contains(pass.graph.outputs, array); };
  const auto found = std::ranges::find_if(plan.passes, writes_it);
  REFOCAL_CHECK(found != plan.passes.end());
  return *found;
}

}  // namespace refocal
