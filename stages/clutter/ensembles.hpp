#pragma once

#include "engine/core/array_spec.hpp"

namespace refocal::clutter {

/// A dense array, seen as (batch, frames, pixels).
struct Ensembles {
  Index batch;
  Index frames;
  Index pixels;
};

inline Ensembles ensembles_of(const Shape& shape, std::size_t axis) {
  return {element_count(shape, 0, axis), shape[axis], element_count(shape, axis + 1, shape.size())};
}

}  // namespace refocal::clutter
