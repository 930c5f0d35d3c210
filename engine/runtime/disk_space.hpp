#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/index.hpp"

namespace refocal {

struct DiskNeed {
  /// "the result".
  std::string purpose;
  std::filesystem::path folder;
  Index bytes = 0;
};

/// What a file or all in a folder takes already, which for a sparse file is less than its size. 0 if it is not there.
Index bytes_on_disk(const std::filesystem::path& path);

/// False also if it is not there.
bool has_size(const std::filesystem::path& file, Index bytes);

/// Throws InputError if the needs that share a file system exceed what is free there.
void require_disk_space(const std::vector<DiskNeed>& needs);

}  // namespace refocal
