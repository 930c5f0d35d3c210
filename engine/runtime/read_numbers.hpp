#pragma once

#include <vector>

#include "engine/core/number.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// Reads a region of any element type on the host, and converts it. Without an executor it uses the calling thread.
std::vector<Number> read_numbers(Source& source, const Region& region);
std::vector<Number> read_numbers(Source& source, const Region& region, Executor& executor);

}  // namespace refocal
