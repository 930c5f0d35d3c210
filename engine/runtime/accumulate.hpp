#pragma once

#include "engine/core/executor.hpp"
#include "engine/planning/step.hpp"

namespace refocal {

/// Joins one chunk's partial result into `total`, on the host. NaN propagates.
void accumulate(Accumulation accumulation, const ArraySpec& tile, const std::byte* partial, std::byte* total,
                Executor& executor);

}  // namespace refocal
