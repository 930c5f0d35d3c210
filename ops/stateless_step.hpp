#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// A step that keeps nothing on the device, and so needs no operation of its own.
class StatelessStep : public Step {
 public:
  using Step::Step;

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const final {
    return std::make_unique<Forwarder>(*this, device);
  }

 private:
  /// The operation forwards its methods of the same names to these.
  virtual void reserve(Device& /*device*/, const Shape& /*tile*/) const {}
  virtual void enqueue(Stream& stream, const Launch& launch) const = 0;

  class Forwarder final : public Operation {
   public:
    Forwarder(const StatelessStep& step, Device& device) : step_(step), device_(device) {}

    void reserve(const Shape& tile) override { step_.reserve(device_, tile); }
    void enqueue(Stream& stream, const Launch& launch) override { step_.enqueue(stream, launch); }

   private:
    const StatelessStep& step_;
    Device& device_;
  };
};

}  // namespace refocal
