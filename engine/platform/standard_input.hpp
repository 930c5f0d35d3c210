#pragma once

#include <optional>
#include <span>

#include "engine/core/index.hpp"

namespace refocal::platform {

/// Reads what has come, after waiting this long at most for anything to. Returns how many bytes that is, or nothing
/// once the input has ended. Throws RunError.
std::optional<Index> read_standard_input(std::span<std::byte> into, double seconds);

}  // namespace refocal::platform
