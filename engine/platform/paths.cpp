#include "engine/platform/paths.hpp"

namespace refocal::platform {

namespace fs = std::filesystem;

fs::path below_root(const fs::path& path) {
  return fs::path(path.native().substr(root_of(path).native().size())).relative_path();
}

fs::path normal_path(const fs::path& path) {
  const fs::path root = root_of(path);
  if (root.empty()) return path.lexically_normal();
  return root / ("/" / below_root(path)).lexically_normal().relative_path();
}

fs::path real_path(const fs::path& path) {
  std::error_code failure;
  fs::path found = real_path(path, failure);
  if (failure) throw fs::filesystem_error("cannot follow the path", path, failure);
  return found;
}

fs::path relative_path(const fs::path& path, const fs::path& folder) {
  const fs::path end = real_path(path);
  const fs::path start = real_path(folder);
  return root_of(end) == root_of(start) ? fs::path(end.lexically_relative(start).generic_string()) : end;
}

bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return exists(path, ignored) || is_link(path);
}

void rename_path(const fs::path& from, const fs::path& to) {
  if (const std::error_code failure = try_rename(from, to))
    throw fs::filesystem_error("cannot rename", from, to, failure);
}

}  // namespace refocal::platform
