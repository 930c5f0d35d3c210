#pragma once

#include <vector>

#include "engine/graph/step.hpp"
#include "ops/layout/windowed_layout.hpp"

namespace refocal {

struct AxisWindow {
  std::size_t axis = 0;
  Window window;
  /// The result's extent along this axis.
  Index outputs = 0;
};

/// An input, and windows on up to three of its axes in ascending order.
struct Windowing {
  ArraySpec input;
  std::vector<AxisWindow> windows;

  /// What becomes of z, y and x when there are fewer than three windows.
  enum class Spare : std::uint8_t {
    unit,    ///< The first ones have one sample.
    filled,  ///< They take the fastest other axes, which keeps rows long.
  };

  [[nodiscard]] Signature signature(std::string name, DType result) const;
  [[nodiscard]] WindowedLayout layout(const Launch& launch, Spare spare) const;
};

}  // namespace refocal
