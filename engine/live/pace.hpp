#pragma once

#include "engine/core/window.hpp"

namespace refocal {

/// How a step's frames follow those of its input, along an axis whose length is not yet known.
class Pace {
 public:
  /// One frame for each frame.
  Pace() = default;
  /// For a step that makes `outputs` frames of `inputs` through this window, which must move forwards.
  Pace(const Window& window, Index inputs, Index outputs);

  [[nodiscard]] const Window& window() const { return window_; }
  [[nodiscard]] bool is_pointwise() const { return window_.is_pointwise() && surplus_ == 0; }
  /// Outputs for each input.
  [[nodiscard]] double rate() const;

  /// How many frames the step makes of a stream that ends after `inputs`.
  [[nodiscard]] Index length(Index inputs) const;
  /// How many of those are settled once `inputs` have come, wherever the stream may end.
  [[nodiscard]] Index settled(Index inputs) const;
  /// The first of `inputs` that the outputs from `output` on may still read.
  [[nodiscard]] Index oldest_needed(Index output, Index inputs) const;

  /// The most frames beyond the end that the last output reads.
  [[nodiscard]] Index overhang() const;
  /// In inputs, how far `settled` may trail the rate, and how far it may run ahead of it.
  [[nodiscard]] double lag() const;
  [[nodiscard]] double lead() const;
  /// The last inputs that must be kept, since the boundary repeats them if the stream ends there.
  [[nodiscard]] Index kept_for_end() const;

 private:
  [[nodiscard]] bool mirrors() const;
  [[nodiscard]] Index whole_windows(Index inputs) const;
  /// The inputs that must have come before the boundary at the start is known.
  [[nodiscard]] Index needed_for_start() const;

  Window window_;
  /// With a stride of 1: by how many the outputs outnumber the inputs.
  Index surplus_ = 0;
};

}  // namespace refocal
