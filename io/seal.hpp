#pragma once

// A seal says that an HDF5 or PNG file is, to the byte, as the demo left it. Any change breaks it.

#include <filesystem>

namespace refocal {

void seal(const std::filesystem::path& file);

/// False also for a file that cannot be read.
bool is_sealed(const std::filesystem::path& file);

}  // namespace refocal
