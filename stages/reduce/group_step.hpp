#pragma once

#include <functional>

#include "ops/reduce/reduce_step.hpp"
#include "ops/stateless_step.hpp"

namespace refocal::statistics {

/// One of the small steps that a statistic is made of, given by the function that enqueues it.
class GroupStep final : public StatelessStep {
 public:
  using Enqueue = std::function<void(Stream&, const Launch&)>;
  /// Gives the scratch for a chunk with this many elements in the step's domain.
  using Scratch = Index (*)(Index elements);

  GroupStep(Signature signature, Enqueue work, Scratch scratch = nullptr)
      : StatelessStep(std::move(signature)), work_(std::move(work)), scratch_(scratch) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return scratch_ != nullptr ? scratch_(element_count(tile)) : 0;
  }

 private:
  void enqueue(Stream& stream, const Launch& launch) const override { work_(stream, launch); }

  Enqueue work_;
  Scratch scratch_;
};

}  // namespace refocal::statistics
