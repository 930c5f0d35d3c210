#pragma once

// Copies the outputs out of blocks that were filtered in sweeps, and settles those in doubt.

#include "stages/convolve/blocks.hpp"

namespace refocal {

namespace cpu {
void scatter_blocks(refocal::Stream& stream, const BlocksCall& call, const std::byte* results);
}

namespace cuda {
void scatter_blocks(refocal::Stream& stream, const BlocksCall& call, const std::byte* results);
}

}  // namespace refocal
