#pragma once

// The outputs that a block's rounding error leaves uncertain are few and scattered. So a thread block first lists them
// in shared memory, and then gives one to each thread.

#include <cstdint>

namespace refocal::cuda {

struct WorkList {
  unsigned* count;
  std::uint16_t* entries;

  /// Adds entry_of(n) for each bit n that is set. Entries of neighbouring threads stay neighbours, so that their loads
  /// coalesce. All threads must call it, and it waits for them.
  template <class EntryOf>
  __device__ void fill(unsigned bits, const EntryOf& entry_of) const {
    const unsigned lane = threadIdx.x % warpSize;
    for (unsigned busy = 0; (busy = __ballot_sync(~0U, static_cast<int>(bits != 0))) != 0; bits &= bits - 1) {
      const unsigned first = __shfl_sync(~0U, lane == 0 ? atomicAdd(count, __popc(busy)) : 0, 0);
      if (bits != 0) entries[first + __popc(busy & ((1U << lane) - 1))] = entry_of(__ffs(static_cast<int>(bits)) - 1);
    }
    __syncthreads();
  }
};

}  // namespace refocal::cuda
