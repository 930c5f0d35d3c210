#pragma once

#include <algorithm>

#include "engine/backends/cpu/fft.hpp"
#include "engine/backends/cpu/stream.hpp"

namespace refocal::cpu {

/// Passes work on to another stream, where it is skipped if the bytes of `gate` are all 0 when its turn comes. So work
/// can depend on an earlier result without a wait. It takes no events, and the work may outlive it.
class GatedStream final : public Stream {
 public:
  GatedStream(Stream& target, std::span<const std::byte> gate, FftPlans& plans)
      : Stream(unused_executor(), plans), target_(target), gate_(gate) {}

  void post(Work work) override {
    target_.post([gate = gate_, work = std::move(work)](Executor& executor) {
      if (std::ranges::any_of(gate, [](std::byte byte) { return byte != std::byte{0}; })) work(executor);
    });
  }

 private:
  static Executor& unused_executor() {
    static CallingThread executor;
    return executor;
  }

  Stream& target_;
  std::span<const std::byte> gate_;
};

}  // namespace refocal::cpu
