#include "engine/platform/names.hpp"
#include "engine/platform/paths.hpp"

namespace refocal::platform {

namespace fs = std::filesystem;

fs::path root_of(const fs::path& path) { return path.root_path(); }

fs::path named_in(const fs::path& folder, const fs::path& name) { return folder / name; }

fs::path absolute_path(const fs::path& path) { return path.is_absolute() ? path : fs::current_path() / path; }

fs::path real_path(const fs::path& path, std::error_code& failure) {
  return weakly_canonical(absolute_path(path), failure);
}

std::string comparable_name(const fs::path& name) { return name.string(); }

bool is_mistaken_for(int /*descriptor*/, const fs::path& /*path*/) { return false; }

bool is_link(const fs::path& path) {
  std::error_code ignored;
  return is_symlink(path, ignored);
}

std::error_code try_rename(const fs::path& from, const fs::path& to) {
  std::error_code failure;
  rename(from, to, failure);
  return failure;
}

void remove_tree(const fs::path& path) {
  std::error_code ignored;
  remove_all(path, ignored);
}

}  // namespace refocal::platform
