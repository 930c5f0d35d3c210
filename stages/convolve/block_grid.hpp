#pragma once

// How overlap-save cuts a chunk into blocks, and what its kernels note of each block for those that follow.

#include <atomic>

#include "ops/count.hpp"
#include "ops/layout/windowed_layout.hpp"

namespace refocal {

/// How one axis of a chunk is cut into blocks.
struct BlockAxis {
  Index size = 1;
  /// The outputs that one block gives, and so the distance to the next.
  Index step = 1;
  Index count = 1;
};

/// An output of a chunk, and so the first sample under the kernel there.
struct Site {
  WindowedLayout::Offsets box{};
  Index z = 0;
  Index y = 0;
  Index x = 0;

  [[nodiscard]] REFOCAL_HD Site moved(Index by_z, Index by_y, Index by_x) const {
    return {box, z + by_z, y + by_y, x + by_x};
  }

  [[nodiscard]] REFOCAL_HD Index output_offset(const WindowedLayout& layout) const {
    return box.output + z * layout.z.output_stride + y * layout.y.output_stride + x * layout.x.output_stride;
  }
};

/// Blocks are numbered as (box, z, y, x), and each is dense in (z, y, x).
struct BlockGrid {
  BlockAxis z;
  BlockAxis y;
  BlockAxis x;
  /// The number of blocks in all boxes.
  Index count = 0;

  [[nodiscard]] REFOCAL_HD Index samples() const { return z.size * y.size * x.size; }

  [[nodiscard]] REFOCAL_HD Site corner_of(Index block, const WindowedLayout& layout) const {
    const Index at_x = take_digit(block, x.count) * x.step;
    const Index at_y = take_digit(block, y.count) * y.step;
    const Index at_z = take_digit(block, z.count) * z.step;
    return {layout.box_offsets(block), at_z, at_y, at_x};
  }
};

/// Reads a number that other threads may be changing.
template <class Integer>
REFOCAL_HD Integer load_relaxed(Integer& shared) {
#ifdef __CUDA_ARCH__
  return *static_cast<volatile Integer*>(&shared);
#else
  return std::atomic_ref(shared).load(std::memory_order_relaxed);
#endif
}

/// Raises a number that other threads may be raising too, if it is below `value`.
REFOCAL_HD inline void atomic_max(unsigned& shared, unsigned value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  // Atomics on one address queue up, so most are spared by a look at the cache. What is stale there is only too low.
  if (__ldca(&shared) >= value) return;
  // One thread speaks for those of its warp that raise the same number.
  const unsigned peers = __match_any_sync(__activemask(), reinterpret_cast<Count>(&shared));
  const unsigned largest = __reduce_max_sync(peers, value);
  if (threadIdx.x % warpSize == __ffs(peers) - 1) atomicMax(&shared, largest);
#elif defined(__CUDA_ARCH__)
  if (load_relaxed(shared) < value) atomicMax(&shared, value);
#else
  for (unsigned seen = load_relaxed(shared); seen < value;) {
    if (std::atomic_ref(shared).compare_exchange_weak(seen, value, std::memory_order_relaxed)) return;
  }
#endif
}

struct BlockRecord {
  /// The largest sizes among the block's samples and among its results, as `size_key` gives them.
  unsigned sample_peak;
  unsigned output_peak;
  /// Some samples are NaN or Inf, and were taken as zero.
  unsigned non_finite;
  /// Too many outputs are uncertain, so all must be computed again.
  unsigned failed;
  /// The fused kernel notes this only if it leaves some outputs uncertain.
  float threshold;
  /// What its uncertain outputs have taken from the budget.
  Count spent;
};

struct Blocks {
  BlockGrid grid;
  BlockRecord* records = nullptr;
  /// This has every flag that any block has, so that a chunk with none costs nothing more.
  BlockRecord* summary = nullptr;
  /// The taps that a block may sum for uncertain outputs. Beyond that, it is quicker to do the block again.
  Index budget = 0;

  REFOCAL_HD void flag(Index block, unsigned BlockRecord::* which) const {
    if (load_relaxed(records[block].*which) != 0) return;
    atomic_max(records[block].*which, 1);
    atomic_max(summary->*which, 1);
  }

  /// Takes so many taps from a block's budget. If that runs out, it flags the block as failed and returns false.
  [[nodiscard]] REFOCAL_HD bool spend(Index block, Index taps) const {
    Count& summed = records[block].spent;
#ifdef __CUDA_ARCH__
    const Count before = atomicAdd(&summed, static_cast<Count>(taps));
#else
    const Count before = std::atomic_ref(summed).fetch_add(taps, std::memory_order_relaxed);
#endif
    if (static_cast<Index>(before) + taps <= budget) return true;
    flag(block, &BlockRecord::failed);
    return false;
  }
};

}  // namespace refocal
