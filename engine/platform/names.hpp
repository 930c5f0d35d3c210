#pragma once

// Where a system takes two files for one.

#include <filesystem>
#include <string>

namespace refocal::platform {

/// It is the same for two names that the system does not tell apart. Windows ignores case.
std::string comparable_name(const std::filesystem::path& name);

/// HDF5 takes all files of a volume that does not number them, such as some network drives of Windows, for the first
/// that it has opened. This says whether the descriptor that it gave for `path` is of another file.
bool is_mistaken_for(int descriptor, const std::filesystem::path& path);

}  // namespace refocal::platform
