#pragma once

// Copies the outputs out of blocks that were filtered by separate kernels, and verifies the uncertain ones.

#include "stages/convolve/blocks.hpp"

namespace refocal {

namespace cpu {
void scatter_blocks(refocal::Stream& stream, const BlocksCall& call, const std::byte* results);
}

namespace cuda {
void scatter_blocks(refocal::Stream& stream, const BlocksCall& call, const std::byte* results);
}

}  // namespace refocal
