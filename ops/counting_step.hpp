#pragma once

#include "engine/graph/step.hpp"
#include "ops/device_counter.hpp"

namespace refocal {

/// A step that keeps nothing on the device but one counter. By default that counts spectra with a NaN or Inf.
class CountingStep : public Step {
 public:
  using Step::Step;

  [[nodiscard]] Index constant_bytes() const final { return kBufferAlignment; }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const final {
    return std::make_unique<Counted>(*this, device);
  }

 private:
  virtual void enqueue(Stream& stream, const Launch& launch, Count* non_finite) const = 0;
  /// Turns the count into diagnostics. It is called only if the count is not 0.
  virtual void report(Diagnostics& diagnostics, Index count) const { diagnostics.add(kSpreadNonFinite, count); }

  class Counted final : public Operation {
   public:
    Counted(const CountingStep& step, Device& device) : step_(step), non_finite_(device) {}

    void enqueue(Stream& stream, const Launch& launch) override {
      step_.enqueue(stream, launch, non_finite_.address());
    }

    void conclude(Diagnostics& diagnostics) override {
      if (const Index count = non_finite_.take(); count > 0) step_.report(diagnostics, count);
    }

   private:
    const CountingStep& step_;
    DeviceCounter non_finite_;
  };
};

}  // namespace refocal
