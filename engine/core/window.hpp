#pragma once

#include "engine/core/boundary.hpp"
#include "engine/core/region.hpp"

namespace refocal {

/// Along one axis, output i reads `taps` inputs, from floor(i * stride / divisor) + offset on.
struct Window {
  Index offset = 0;
  Index taps = 1;
  Boundary boundary = Boundary::zero;
  /// A negative stride runs backwards.
  Index stride = 1;
  /// Above 1, the window moves by a fraction of `stride`, which must then be positive.
  Index divisor = 1;

  [[nodiscard]] bool has_unit_stride() const { return stride == 1 && divisor == 1; }
  [[nodiscard]] bool is_pointwise() const { return offset == 0 && taps == 1 && has_unit_stride(); }

  /// The inputs that two neighbouring chunks both read, counted in outputs.
  [[nodiscard]] Index halo() const;

  /// The inputs that supply `outputs`, on an input axis of this extent. Only a circular window wraps.
  [[nodiscard]] Interval inputs_for(Interval outputs, Index extent) const;

  /// The largest size that inputs_for gives for this many outputs, wherever they lie.
  [[nodiscard]] Index max_inputs_for(Index outputs, Index extent) const;

  bool operator==(const Window&) const = default;
};

}  // namespace refocal
