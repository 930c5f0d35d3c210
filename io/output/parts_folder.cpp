#include "io/output/parts_folder.hpp"

#include "engine/platform/paths.hpp"

namespace refocal {

namespace fs = std::filesystem;

fs::path parts_to_replace(const ShareFormat& format, const OutputTarget& target, const fs::path& new_parts) {
  const fs::path name = format.parts_of(target.path());
  const fs::path folder = target.path().parent_path() / name.filename();
  const bool is_ours = name.stem() == new_parts.stem() && folder != new_parts;
  return is_ours && !target.rules().spares(folder) ? folder : fs::path();
}

void move_parts(const fs::path& from, const fs::path& to, const OutputTarget& target) {
  for (const fs::path& part : fs::directory_iterator(from)) platform::copy_access(target.path(), part);
  platform::copy_access(target.path(), from);
  const bool sync = target.rules().sync;
  if (sync) platform::sync(from);
  platform::rename_path(from, to);
  if (sync) platform::sync(to.parent_path());
}

void remove_parts(const ShareFormat& format, const fs::path& folder) {
  std::error_code ignored;
  if (platform::is_link(folder)) return;
  for (Index part = 0; part < kMaxParts; ++part) fs::remove(folder / format.part_name(part), ignored);
  fs::remove(folder, ignored);
}

}  // namespace refocal
