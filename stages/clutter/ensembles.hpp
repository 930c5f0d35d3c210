#pragma once

#include "engine/core/array_spec.hpp"

namespace refocal::clutter {

/// A dense array, seen as (batch, frames, pixels).
struct Ensembles {
  Index batch;
  Index frames;
  Index pixels;

  Ensembles(const Shape& shape, std::size_t axis)
      : batch(element_count(shape, 0, axis)),
        frames(shape[axis]),
        pixels(element_count(shape, axis + 1, shape.size())) {}
};

}  // namespace refocal::clutter
