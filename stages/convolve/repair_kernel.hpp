#pragma once

#include "engine/backends/cuda/kernel.hpp"
#include "stages/convolve/blocks.hpp"

namespace refocal::cuda {

inline constexpr int kRepairThreads = 512;

/// Repairs the blocks that are flagged. A group of threads is one thread block, or with `is_one_group` all of them.
template <class In, class Tap>
struct RepairFlagged {
  static constexpr LaunchBounds kBounds{kRepairThreads};
  BlockedChunk<In, Tap> blocked;
  BlocksCall call;
  std::byte* scratch = nullptr;
  /// Whether failed blocks are still to be done again.
  bool redoes = false;
  bool is_one_group = false;
  REFOCAL_ON_GPU void operator()() const;
};

}  // namespace refocal::cuda
