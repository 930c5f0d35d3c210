#pragma once

// What tests need of the system, and Refocal does not.

#include <filesystem>

#include "engine/core/buffer.hpp"

namespace refocal::test {

inline constexpr bool kOnWindows = std::filesystem::path::preferred_separator == '\\';

/// Maps all of a file, so that writing the memory changes it.
Buffer map_file(const std::filesystem::path& file);

}  // namespace refocal::test
