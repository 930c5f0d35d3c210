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

/// Throws InputError if the needs that share a file system exceed what is free there.
void require_disk_space(const std::vector<DiskNeed>& needs);

}  // namespace refocal
