#pragma once

#include "engine/backends/cuda/launch.hpp"
#include "ops/layout/transposition.hpp"

namespace refocal::cuda {

/// A block takes a square tile at a time. T is any type of the element's size.
template <class T>
struct TransposeTiles {
  static constexpr LaunchBounds kBounds{256};
  static constexpr int kSide = sizeof(T) <= 4 ? 64 : 32;

  Transposition layout;
  /// The tiles along each side of a plane.
  Index across = 0;
  Index down = 0;
  const T* from = nullptr;
  T* to = nullptr;

  REFOCAL_ON_GPU void operator()() const;
};

template <class T>
void transpose(refocal::Stream& stream, const Transposition& layout, const T* from, T* to) {
  using Kernel = TransposeTiles<T>;
  const Index across = ceil_div(layout.columns, Kernel::kSide);
  const Index down = ceil_div(layout.rows, Kernel::kSide);
  launch(stream, {grid_for(layout.source_planes.count() * down * across), Kernel::kBounds.threads},
         Kernel{layout, across, down, from, to});
}

}  // namespace refocal::cuda
