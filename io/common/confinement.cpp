#include "io/common/confinement.hpp"

#include <algorithm>
#include <cstdlib>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTrustedFolders = "REFOCAL_TRUSTED_FOLDERS";

fs::path resolved_path(const fs::path& path) {
  std::error_code failure;
  const fs::path resolved = platform::real_path(path, failure);
  return failure ? platform::normal_path(platform::absolute_path(path)) : resolved;
}

/// Whether the path starts with the folder, and never goes up from there.
bool descends_from(const fs::path& folder, const fs::path& path) {
  const fs::path below = path.lexically_relative(folder);
  return platform::root_of(path) == platform::root_of(folder) && !below.empty() &&
         std::ranges::count(below, fs::path("..")) == 0;
}

}  // namespace

std::vector<fs::path> folders_in_variable(const char* name) {
  const char* const list = std::getenv(name);
  std::vector<fs::path> folders;
  for (const std::string_view folder : split(list ? list : "", fs::path::preferred_separator == '/' ? ':' : ';')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

void check_confined(const fs::path& named, const fs::path& holder, std::string_view role, std::vector<fs::path> asked) {
  asked.insert(asked.end(), {platform::absolute_path(holder).parent_path(), resolved_path(holder).parent_path()});
  std::ranges::copy(folders_in_variable(kTrustedFolders), std::back_inserter(asked));
  const fs::path target = resolved_path(named);
  // A symbolic link within a folder is the doing of its owner, and not of the metadata.
  const auto holds = [&](const fs::path& folder) {
    return descends_from(platform::absolute_path(folder), platform::absolute_path(named)) ||
           descends_from(resolved_path(folder), target);
  };
  if (std::ranges::any_of(asked, holds)) return;
  throw InputError(text("{} {} lies outside the folder of {}; if it is meant to be read, set {}={}", role,
                        target.string(), holder.filename().string(), kTrustedFolders, target.parent_path().string()));
}

}  // namespace refocal
