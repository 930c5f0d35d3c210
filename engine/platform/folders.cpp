#include "engine/platform/folders.hpp"

#ifdef __linux__
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "engine/platform/posix_error.hpp"
#endif

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"

namespace refocal::platform {

#ifdef __linux__

// Syncing file by file would wait for the disk once for each, so this syncs their whole file system.
void sync_tree(const std::filesystem::path& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> opened(opendir(folder.c_str()), closedir);
  if (!opened || syncfs(dirfd(opened.get())) != 0)
    throw RunError(text("cannot sync {}: {}", folder.string(), last_error()));
}

bool try_exchange(const std::filesystem::path& first, const std::filesystem::path& second) {
  return renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0;
}

#else

void sync_tree(const std::filesystem::path& folder) {
  for (const std::filesystem::path& entry : std::filesystem::recursive_directory_iterator(folder)) sync(entry);
  sync(folder);
}

bool try_exchange(const std::filesystem::path& /*first*/, const std::filesystem::path& /*second*/) { return false; }

#endif

}  // namespace refocal::platform
