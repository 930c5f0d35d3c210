#pragma once

#include "engine/backends/cpu/fft.hpp"
#include "engine/backends/cpu/stream.hpp"

namespace refocal::cpu {

/// The host's cores as a device. Its memory is the host's, so most chunks are never copied.
class Device : public refocal::Device {
 public:
  explicit Device(Executor& executor) : executor_(executor) {}

  [[nodiscard]] std::string id() const override { return "cpu"; }
  [[nodiscard]] std::string description() const override;
  [[nodiscard]] Backend backend() const override { return Backend::cpu; }
  [[nodiscard]] bool computes_on(MemoryKind kind) const override { return kind != MemoryKind::device; }
  [[nodiscard]] bool copies(MemoryKind kind) const override { return kind != MemoryKind::device; }
  [[nodiscard]] Index free_bytes() const override;
  [[nodiscard]] Buffer allocate(Index bytes) override;
  [[nodiscard]] Buffer allocate_pinned(Index bytes) override { return allocate(bytes); }
  void copy_now(const void* from, void* to, Index bytes) override;
  [[nodiscard]] std::unique_ptr<refocal::Stream> make_stream() override;
  [[nodiscard]] std::unique_ptr<refocal::Event> make_event() override;
  void reserve(const FftLayout& layout) override { plans_.find(layout); }

 protected:
  [[nodiscard]] Executor& executor() const { return executor_; }
  [[nodiscard]] FftPlans& plans() { return plans_; }

 private:
  Executor& executor_;
  FftPlans plans_;
};

}  // namespace refocal::cpu
