#pragma once

#include <cstddef>

#include "engine/core/buffer.hpp"

namespace refocal::benchmark {

/// Takes pageable memory to the GPU and back with no computing, and with none of the engine's scheduling: each thread
/// stages its own pieces through its own pinned buffers and stream.
class CopyCeiling {
 public:
  using HostCopy = void (*)(std::byte* to, const std::byte* from, Index bytes);

  CopyCeiling(int threads, Index piece_bytes, HostCopy host_copy);

  void copy(const std::byte* from, std::byte* to, Index bytes) const;

 private:
  int threads_;
  Index piece_bytes_;
  HostCopy host_copy_;
  Buffer pinned_;
  Buffer device_;
};

/// Times bare copies of pinned memory, which needs no staging: pieces go up and down on a few streams.
class PinnedCeiling {
 public:
  explicit PinnedCeiling(Index piece_bytes);

  void copy(const std::byte* from, std::byte* to, Index bytes) const;

 private:
  Index piece_bytes_;
  Buffer device_;
};

}  // namespace refocal::benchmark
