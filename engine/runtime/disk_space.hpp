#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/index.hpp"

namespace refocal {

struct DiskNeed {
  /// What messages say the space is for, such as "the result".
  std::string purpose;
  std::filesystem::path folder;
  Index bytes = 0;
};

/// The space that a file or a folder's content takes, which for a sparse file is less than its size. It is 0 if the
/// path does not exist.
Index bytes_on_disk(const std::filesystem::path& path);

/// Whether the file exists and has this size.
bool has_size(const std::filesystem::path& file, Index bytes);

/// Whether this many bytes are free. A disk that does not say is taken to have room.
bool has_room(const std::filesystem::path& folder, Index bytes);

/// Throws InputError if the needs that share a file system exceed what is free there.
void require_disk_space(const std::vector<DiskNeed>& needs);

}  // namespace refocal
