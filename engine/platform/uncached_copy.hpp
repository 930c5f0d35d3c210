#pragma once

#include <cstddef>

#include "engine/core/index.hpp"

namespace refocal {

/// As memcpy, for data that will leave the cache before it is read. It writes round the cache, which spares reading
/// the destination first. memcpy does so only for far longer copies than a thread's share of a chunk.
void uncached_copy(std::byte* to, const std::byte* from, Index bytes);

}  // namespace refocal
