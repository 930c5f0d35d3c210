#pragma once

#include "engine/planning/step.hpp"
#include "stages/common/tally.hpp"

namespace refocal {

/// A step that keeps nothing on the device but a count: by default, of the spectra that a NaN or Inf has spoiled.
class WatchfulStep : public Step {
 public:
  using Step::Step;

  [[nodiscard]] Index constant_bytes() const final { return kBufferAlignment; }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const final {
    return std::make_unique<Watcher>(*this, device);
  }

 private:
  virtual void enqueue(Stream& stream, const Launch& launch, Count* spoiled) const = 0;
  /// Called if the count is not 0.
  virtual void report(Findings& findings, Index /*count*/) const { findings.spread_non_finite = true; }

  class Watcher final : public Operation {
   public:
    Watcher(const WatchfulStep& step, Device& device) : step_(step), spoiled_(device) {}

    void enqueue(Stream& stream, const Launch& launch) override { step_.enqueue(stream, launch, spoiled_.address()); }

    void conclude(Findings& findings) override {
      if (const Index count = spoiled_.take(); count > 0) step_.report(findings, count);
    }

   private:
    const WatchfulStep& step_;
    Tally spoiled_;
  };
};

}  // namespace refocal
