#pragma once

// The outputs that a block's rounding error leaves in doubt are few and scattered, so a block of threads first lists
// them in shared memory, and then takes one a thread.

#include "stages/convolve/blocks.hpp"

namespace refocal::cuda {

struct DoubtList {
  unsigned* count;
  std::uint16_t* entries;

  /// Adds entry_of(n) for each bit n that is set. All threads must call it, and it waits for them.
  template <class EntryOf>
  __device__ void fill(unsigned doubts, const EntryOf& entry_of) const {
    if (doubts != 0) {
      std::uint16_t* entry = entries + atomicAdd(count, __popc(doubts));
      for (; doubts != 0; doubts &= doubts - 1) *entry++ = entry_of(__ffs(static_cast<int>(doubts)) - 1);
    }
    __syncthreads();
  }
};

/// Out of line, since it is rare and needs many registers.
template <class In, class Tap>
__device__ __noinline__ bool settle_slowly(const BlockedChunk<In, Tap>& blocked, Index block, Site site,
                                           RealOf<In> threshold, bool near_edge) {
  return near_edge ? blocked.settle_near_edge(block, site, threshold) : blocked.sum_directly(block, site);
}

/// Keeps an output if it weighs enough, and else sums it tap by tap. False once the block has failed. The filter has at
/// most so many axes.
template <class In, class Tap>
__device__ bool settle(const BlockedChunk<In, Tap>& blocked, Index block, const Site& site, RealOf<In> threshold,
                       int axes) {
  const WindowedLayout& layout = blocked.chunk.layout;
  Index origin = site.box.input;
  bool near_edge = false;
  const auto stretch_of = [&](const WindowedAxis& axis, Index output) {
    const WindowedAxis::Stretch stretch = axis.stretch(output, static_cast<int>(axis.taps));
    origin += stretch.origin;
    near_edge |= stretch.end - stretch.begin < axis.taps;
    return stretch;
  };
  const WindowedAxis::Stretch z = axes > 2 ? stretch_of(layout.z, site.z) : WindowedAxis::Stretch{};
  const WindowedAxis::Stretch y = axes > 1 ? stretch_of(layout.y, site.y) : WindowedAxis::Stretch{};
  const WindowedAxis::Stretch x = stretch_of(layout.x, site.x);
  // Probes beyond an edge are passed over, which spares the boundaries' arithmetic.
  const auto sample_at = [&](const Probe<RealOf<In>>& probe) {
    bool inside = true;
    Index offset = origin;
    const auto move_along = [&](const WindowedAxis& axis, const WindowedAxis::Stretch& stretch, int tap) {
      inside &= tap >= stretch.begin && tap < stretch.end;
      offset += tap * axis.input_stride;
    };
    if (axes > 2) move_along(layout.z, z, probe.z);
    if (axes > 1) move_along(layout.y, y, probe.y);
    move_along(layout.x, x, probe.x);
    return inside ? blocked.chunk.input[offset] : In{};
  };
  const int probes = near_edge ? min(blocked.probe_count, kProbesNearAnEdge) : blocked.probe_count;
  return Footprint<In, Tap>::outweighs(threshold, blocked.probes, probes, sample_at) ||
         settle_slowly(blocked, block, site, threshold, near_edge);
}

}  // namespace refocal::cuda
