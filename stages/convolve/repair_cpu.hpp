#pragma once

// The last part of overlap-save, which block_repair.hpp describes. The device finds the blocks that need it, so the
// host never waits. As many groups work at once as the scratch has room for, which must be one at least.

#include <memory>
#include <mutex>
#include <span>

#include "engine/backends/cpu/fft.hpp"
#include "stages/convolve/blocks.hpp"

namespace refocal::cpu {

class Repairer {
 public:
  Repairer(const Shape& block, bool complex);

  [[nodiscard]] Index group_bytes() const;
  void enqueue(refocal::Stream& stream, const BlocksCall& call, std::span<std::byte> scratch);

 private:
  template <class Value>
  class Group;

  /// Repairs the blocks that have this flag.
  void run(const BlocksCall& call, unsigned BlockRecord::* flag, std::span<std::byte> scratch, Executor& executor);

  FftLayout forward_;
  FftLayout inverse_;
  /// Most data never needs the plans.
  std::once_flag planned_;
  std::shared_ptr<const Fft> forward_plan_;
  std::shared_ptr<const Fft> inverse_plan_;
};

}  // namespace refocal::cpu
