#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/folders.hpp"
#include "engine/platform/last_error.hpp"

namespace refocal::platform {

// Syncing file by file would wait for the disk once for each, so this syncs their whole file system.
void sync_tree(const std::filesystem::path& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> opened(opendir(folder.c_str()), closedir);
  if (!opened || syncfs(dirfd(opened.get())) != 0)
    throw RunError(text("cannot sync {}: {}", folder.string(), last_error()));
}

bool try_exchange(const std::filesystem::path& first, const std::filesystem::path& second) {
  return renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0;
}

}  // namespace refocal::platform
