#pragma once

#include <optional>
#include <vector>

#include "engine/planning/planner.hpp"

namespace refocal {

/// Chooses the chunk shape for steps that are to share a pass.
class Tiler {
 public:
  explicit Tiler(Graph steps);

  /// Nothing if even the smallest chunk on one stream exceeds the caps.
  [[nodiscard]] std::optional<Pass> fit(const Limits& limits) const;

  [[nodiscard]] Pass smallest() const;

  /// By what factor the smallest worthwhile chunk exceeds the targets; 1 if it meets them.
  [[nodiscard]] double excess(const Limits& limits) const;

 private:
  /// The smallest chunk that is worth its overhead, divided by 2 to the power of `squeeze`.
  [[nodiscard]] Shape floor(int squeeze) const;

  /// Cuts the slowest axes first, which keeps reads long, and each only as far as that lowers `load` towards 1.
  template <class Load>
  [[nodiscard]] Shape shrink(Shape tile, const Shape& least, Load load) const;

  [[nodiscard]] double load_on_targets(const Shape& tile, const Limits& limits) const;

  Graph steps_;
  Shape domain_;
  std::vector<std::optional<Cut>> cuts_;
};

}  // namespace refocal
