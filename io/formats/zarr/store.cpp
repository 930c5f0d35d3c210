#include "io/formats/zarr/store.hpp"

#include <algorithm>

#include "engine/core/text.hpp"

namespace refocal::zarr {

bool has_metadata(const std::filesystem::path& folder) {
  std::error_code ignored;
  return exists(folder / kMetadataName, ignored) || exists(folder / ".zarray", ignored) ||
         exists(folder / ".zgroup", ignored);
}

bool is_store(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path named = path.has_filename() ? path : path.parent_path();
  return is_directory(path, ignored) && (lower_case(named.extension().string()) == ".zarr" || has_metadata(path));
}

bool stays_inside(std::string_view name) {
  using namespace std::string_view_literals;
  return !name.empty() && name.find_first_of("\\\0"sv) == std::string_view::npos &&
         !std::filesystem::path(name).has_root_path() && std::ranges::count(split(name, '/'), ".."sv) == 0;
}

}  // namespace refocal::zarr
