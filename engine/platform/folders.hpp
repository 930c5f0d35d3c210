#pragma once

// For results that are folders of many files.

#include <filesystem>

namespace refocal::platform {

/// Waits until a folder, and all that lies below it, is on the disk. Threads may add to it meanwhile. Throws RunError.
void sync_tree(const std::filesystem::path& folder);

/// Swaps two names in one step. Where the system cannot, it does nothing and returns false.
bool try_exchange(const std::filesystem::path& first, const std::filesystem::path& second);

}  // namespace refocal::platform
