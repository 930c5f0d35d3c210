#pragma once

#include <functional>
#include <memory>

#include "engine/core/index.hpp"
#include "engine/core/interface.hpp"

namespace refocal {

/// All host parallelism goes through this.
class Executor : public Interface {
 public:
  [[nodiscard]] virtual int threads() const = 0;

  /// Runs `task` later on a worker. It must not throw.
  virtual void submit(std::function<void()> task) = 0;

  /// Runs body(0) to body(count - 1), and returns or throws when none is running. Tasks may call it.
  virtual void parallel_for(Index count, const std::function<void(Index)>& body) = 0;
};

/// An executor that runs everything at once on the calling thread. It serves small work outside a run.
class CallingThread final : public Executor {
 public:
  [[nodiscard]] int threads() const override { return 1; }
  void submit(std::function<void()> task) override { task(); }
  void parallel_for(Index count, const std::function<void(Index)>& body) override {
    for (Index index = 0; index < count; ++index) body(index);
  }
};

}  // namespace refocal
