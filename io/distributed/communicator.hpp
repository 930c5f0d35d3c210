#pragma once

#include <functional>
#include <optional>

#include "engine/core/array_spec.hpp"
#include "engine/core/interface.hpp"
#include "engine/core/share.hpp"

namespace refocal {

/// The processes that run at the same time and can wait for each other. By default this one is alone, as a shard is.
class Communicator : public Interface {
 public:
  [[nodiscard]] virtual Share rank() const { return {}; }
  /// Its rank among the processes on this machine.
  [[nodiscard]] virtual Share local_rank() const { return {}; }
  /// Its share of the cores that it may run on, if other processes have told of theirs.
  [[nodiscard]] virtual std::optional<Index> cores() const { return std::nullopt; }
  [[nodiscard]] bool leads() const { return rank().number == 0; }

  /// All call this, and never from within it. If `work` throws in any, it throws the same error in all.
  virtual void together(const std::function<void()>& work) { work(); }

  // The work that `together` runs calls these. They throw if it has failed in another process.

  /// Waits for all, and returns what each has given.
  virtual Shape gather(Index value) { return {value}; }
  /// Call it often during long work.
  virtual void poll() {}

  void meet() { gather(0); }

  Index sum(Index value) {
    Index total = 0;
    for (const Index given : gather(value)) total += given;
    return total;
  }
};

}  // namespace refocal
