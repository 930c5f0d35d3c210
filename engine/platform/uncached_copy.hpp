#pragma once

#include <cstddef>

#include "engine/core/index.hpp"

namespace refocal {

/// Copies data that will leave the cache before it is read. Its non-temporal stores spare reading the destination
/// first. memcpy uses them only for far longer copies than a thread's share of a chunk.
void uncached_copy(std::byte* to, const std::byte* from, Index bytes);

}  // namespace refocal
