#include "io/formats/hdf5/other_files.hpp"

#include <algorithm>
#include <cstring>

#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "io/common/confinement.hpp"

namespace refocal::hdf5 {
namespace {

namespace fs = std::filesystem;

/// `variable` names HDF5's own list of folders to search. Whoever sets it has asked for those.
fs::path search_for_file(const fs::path& name, const fs::path& holder, const char* variable, std::string_view role) {
  constexpr std::string_view kOrigin = "${ORIGIN}";
  const fs::path beside = holder.parent_path();
  std::vector<fs::path> asked = folders_in_variable(variable);
  for (fs::path& folder : asked) {
    if (const std::string written = folder.string(); written.starts_with(kOrigin))
      folder = platform::absolute_path(holder).parent_path().concat(written.substr(kOrigin.size()));
  }
  const fs::path relative = name.has_root_path() ? name.filename() : name;
  std::error_code ignored;
  std::vector<fs::path> places;
  if (name.has_root_path()) places.push_back(name);
  for (const fs::path& folder : asked) places.push_back(folder / relative);
  places.insert(places.end(),
                {beside / relative, relative, platform::real_path(holder, ignored).parent_path() / relative});
  const auto found = std::ranges::find_if(places, [&](const fs::path& place) { return exists(place, ignored); });
  if (found == places.end()) return {};
  check_confined(*found, holder, role, asked);
  return *found;
}

Handle open_link_target(hid_t group, const void* value, std::size_t bytes) {
  const char* file = nullptr;
  const char* path = nullptr;
  check(H5Lunpack_elink_val(value, bytes, nullptr, &file, &path), "follow an external link");
  return {H5Oopen(open_file(find_linked_file(file, file_of(group))), path, H5P_DEFAULT),
          text("open {}:{}", file, path)};
}

hid_t follow_external_link(const char* /*name*/, hid_t group, const void* value, std::size_t bytes, hid_t /*access*/,
                           hid_t /*transfer*/) {
  // HDF5's own count of links starts again in each call that we make from here. The lock guards this one.
  constexpr int kMaxDepth = 16;
  static int depth = 0;
  hid_t target = H5I_INVALID_HID;
  std::string cause = "its external links lead in a circle";
  try {
    if (++depth <= kMaxDepth) target = open_link_target(group, value, bytes).release();
  } catch (const std::exception& error) {
    cause = error.what();
  }
  --depth;
  if (target < 0)
    H5Epush2(H5E_DEFAULT, "", "", 0, H5E_ERR_CLS, H5E_LINK, H5E_TRAVERSE, "%s", cause.c_str());  // NOLINT(*-vararg)
  return target;
}

ssize_t copy_link_value(const char* /*name*/, const void* value, std::size_t bytes, void* into, std::size_t room) {
  if (into != nullptr) std::memcpy(into, value, std::min(bytes, room));
  return static_cast<ssize_t>(bytes);
}

}  // namespace

fs::path find_linked_file(const std::string& name, const fs::path& holder) {
  fs::path found = search_for_file(name, holder, "HDF5_EXT_PREFIX", "its linked file");
  if (found.empty()) throw InputError(text("its linked file {} is missing", name));
  return found;
}

fs::path find_virtual_source(const std::string& name, const fs::path& holder) {
  return name == "." ? holder : search_for_file(name, holder, "HDF5_VDS_PREFIX", "its virtual source");
}

void take_over_external_links() {
  const H5L_class_t links{.version = H5L_LINK_CLASS_T_VERS,
                          .id = H5L_TYPE_EXTERNAL,
                          .comment = "external",
                          .trav_func = follow_external_link,
                          .query_func = copy_link_value};
  REFOCAL_CHECK(H5Lregister(&links) >= 0);
}

}  // namespace refocal::hdf5
