#pragma once

#include <string>

#include "engine/core/dtype.hpp"
#include "ops/layout/windowed_layout.hpp"
#include "stages/median/network.hpp"

namespace refocal::median {

/// The source of a kernel that takes a SmallCall, and the outputs and threads of each of its blocks.
struct TileKernel {
  std::string source;
  Index width = 0;
  Index height = 0;
  Index threads = 0;
};

/// `whole` is the layout of the entire array. The kernel serves any chunk of it.
TileKernel generate_tile_kernel(const WindowedLayout& whole, const Network& network, Scalar precision);

}  // namespace refocal::median
