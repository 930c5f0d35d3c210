#pragma once

#include <optional>
#include <vector>

#include "engine/planner/planner.hpp"

namespace refocal {

/// Chooses the chunk shape for steps that are to share a pass.
class Tiler {
 public:
  explicit Tiler(Graph steps);

  /// Returns the best pass within the limits, or nothing if even the smallest chunk on one stream exceeds the caps.
  [[nodiscard]] std::optional<Pass> fit(const Limits& limits) const;

  /// Returns a pass with this chunk shape, on as many of `streams` as fit the caps or else on one. It returns nothing
  /// if the steps cannot be cut so.
  [[nodiscard]] std::optional<Pass> with_tile(const Shape& tile, Index streams, const MemoryUse& caps) const;

  [[nodiscard]] Pass smallest() const;

  /// By what factor the smallest worthwhile chunk exceeds the targets; 1 if it meets them.
  [[nodiscard]] double excess(const Limits& limits) const;

 private:
  [[nodiscard]] std::optional<Pass> fit_caps(const Limits& limits) const;

  /// A pass much like this one that reads and writes in longer runs, if those are short and there is one.
  [[nodiscard]] std::optional<Pass> with_longer_runs(const Pass& pass, const Limits& limits) const;

  /// The smallest chunk that is worth its overhead, divided by 2 to the power of `halvings`. Below 0, they go
  /// from the lengths that a GPU prefers down to that chunk.
  [[nodiscard]] Shape floor(int halvings) const;
  [[nodiscard]] int first_halving(const Limits& limits) const;

  /// Cuts the slowest axes first, which keeps reads long, and each only as far as that lowers `load` towards 1.
  template <class Load>
  [[nodiscard]] Shape shrink(Shape tile, const Shape& minimum, Load load) const;

  [[nodiscard]] double load_on_targets(const Shape& tile, const Limits& limits) const;
  [[nodiscard]] double load_on_work(const Shape& tile, const Limits& limits) const;

  /// The chunk that the targets ask for, whatever the caps.
  [[nodiscard]] Shape wanted_tile(const Limits& limits) const;

  Graph steps_;
  Shape domain_;
  Cuts cuts_;
};

}  // namespace refocal
