#include "engine/runtime/disk_space.hpp"

#include <map>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"

namespace refocal {

Index bytes_on_disk(const std::filesystem::path& path) {
  if (!is_directory(path)) return exists(path) ? platform::facts_of(path).bytes_on_disk : 0;
  Index bytes = 0;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(path)) bytes += bytes_on_disk(file);
  return bytes;
}

bool has_size(const std::filesystem::path& file, Index bytes) {
  std::error_code failure;
  return static_cast<Index>(file_size(file, failure)) == bytes && !failure;
}

bool has_room(const std::filesystem::path& folder, Index bytes) {
  return platform::free_space(folder).value_or(bytes) >= bytes;
}

void require_disk_space(const std::vector<DiskNeed>& needs) {
  std::map<Index, std::vector<DiskNeed>> by_volume;
  for (const DiskNeed& need : needs) {
    if (need.bytes > 0) by_volume[platform::facts_of(need.folder).volume].push_back(need);
  }
  for (const auto& [volume, sharing] : by_volume) {
    Index total = 0;
    std::vector<std::string> parts;
    for (const auto& [purpose, folder, bytes] : sharing) {
      total += bytes;
      parts.push_back(text("{} for {}", format_bytes(bytes), purpose));
    }
    const std::optional<Index> available = platform::free_space(sharing[0].folder);
    if (!available || *available >= total) continue;
    throw InputError(text("the disk of {} has {} free, but the run needs {}", sharing[0].folder.string(),
                          format_bytes(*available), join(parts, " and ")));
  }
}

}  // namespace refocal
