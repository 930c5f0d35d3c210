#pragma once

namespace refocal::cpu {

/// The hardware's prefetcher does not follow accesses that lie pages apart or come in bursts, so such loops call this.
inline void prefetch([[maybe_unused]] const void* memory) {
#ifdef __GNUC__
  __builtin_prefetch(memory, 0, 2);
  asm volatile("");  // GCC drops a call to a function that only prefetches.
#endif
}

}  // namespace refocal::cpu
