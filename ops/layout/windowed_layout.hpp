#pragma once

// A kernel that reads up to three axes through windows sees a chunk as a batch of (z, y, x) boxes.

#include <algorithm>
#include <array>

#include "engine/core/boundary.hpp"

namespace refocal {

/// One axis of a chunk. Output i reads samples i to i + taps - 1.
struct WindowedAxis {
  Index outputs = 1;
  Index taps = 1;
  Index input_stride = 0;
  Index output_stride = 0;
  /// Where sample 0 lies on the whole input axis, which may be outside it.
  Index start = 0;
  Index extent = 1;
  Boundary boundary = Boundary::zero;
  /// The part of the axis that the chunk holds, which may wrap.
  Index loaded_begin = 0;
  Index loaded_size = 1;

  /// Returns a sample's offset in the chunk, or kNowhere if it is zero or so far out that no output needs it.
  [[nodiscard]] REFOCAL_HD Index locate(Index sample) const {
    const Index index = fold(start + sample, extent, boundary);
    const Index position = index < loaded_begin ? index - loaded_begin + extent : index - loaded_begin;
    return index == kNowhere || position >= loaded_size ? kNowhere : position * input_stride;
  }

  /// The samples that lie in order in the chunk, and so need no `locate`. Sample first + i is at origin + i *
  /// input_stride.
  struct Stretch {
    int begin;
    int end;
    Index origin;
  };

  /// Finds the interior of the `count` samples from `first` on.
  [[nodiscard]] REFOCAL_HD Stretch stretch(Index first, int count) const {
    const Index lead = loaded_begin - start - first;
    const Index unwrapped = std::min(loaded_size, extent - loaded_begin);
    return {static_cast<int>(std::clamp<Index>(lead, 0, count)),
            static_cast<int>(std::clamp<Index>(lead + unwrapped, 0, count)), -lead * input_stride};
  }
};

/// Adds two results of `locate`.
REFOCAL_HD constexpr Index add_offsets(Index first, Index second) {
  return first == kNowhere || second == kNowhere ? kNowhere : first + second;
}

struct WindowedLayout {
  struct Offsets {
    Index input = 0;
    Index output = 0;
  };

  struct BatchAxis {
    Index count = 1;
    Offsets stride;
  };

  WindowedAxis z;
  WindowedAxis y;
  WindowedAxis x;
  /// The batch axes, fastest first. They can only lie after, between and before z, y and x, so four are enough.
  std::array<BatchAxis, 4> batch_axes;
  Index boxes = 1;

  [[nodiscard]] REFOCAL_HD Offsets box_offsets(Index box) const {
    Offsets offsets;
    for (const BatchAxis& axis : batch_axes) {
      if (box == 0) break;
      offsets.input += box % axis.count * axis.stride.input;
      offsets.output += box % axis.count * axis.stride.output;
      box /= axis.count;
    }
    return offsets;
  }

  /// The offset of a row of samples within its box, or kNowhere.
  [[nodiscard]] REFOCAL_HD Index locate_row(Index z_sample, Index y_sample) const {
    return add_offsets(z.locate(z_sample), y.locate(y_sample));
  }
};

}  // namespace refocal
