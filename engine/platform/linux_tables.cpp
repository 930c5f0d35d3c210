// Reads the machine's state from /proc and /sys.

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <vector>

#include "engine/platform/platform.hpp"

namespace refocal::platform {
namespace {

namespace fs = std::filesystem;

/// Returns the number after `key`, or the first number if there is no key. It returns nothing for a file that is absent
/// or says "max".
std::optional<Index> look_up(const fs::path& file, const std::string& key = {}) {
  std::ifstream table(file);
  for (std::string word; word != key && table >> word;) {
  }
  Index number = 0;
  return table >> number ? std::optional(number) : std::nullopt;
}

struct GroupFiles {
  const char* mount;
  std::vector<const char*> limits;
  const char* usage;
  /// The prefix of the keys in memory.stat.
  std::string prefix;
};

/// The least memory that a control group or any above it has left. Their file cache counts as free, since the kernel
/// would give it up.
Index left_in_group(const fs::path& root, fs::path group, const GroupFiles& files, Index left) {
  for (;; group = group.parent_path()) {
    const fs::path folder = root / files.mount / group;
    Index used = look_up(folder / files.usage).value_or(0);
    for (const char* cache : {"active_file", "inactive_file"})
      used -= look_up(folder / "memory.stat", files.prefix + cache).value_or(0);
    for (const char* name : files.limits) {
      if (const std::optional<Index> limit = look_up(folder / name))
        left = std::clamp<Index>(*limit - std::max<Index>(used, 0), 0, left);
    }
    if (group.empty()) return left;
  }
}

}  // namespace

Index available_memory(const fs::path& root) {
  // Unlike the count of free pages, this includes the file cache.
  const std::optional<Index> kibibytes = look_up(root / "proc/meminfo", "MemAvailable:");
  Index left = kibibytes ? *kibibytes * kKiB : Index{sysconf(_SC_AVPHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controller, group;
       std::getline(groups, number, ':') && std::getline(groups, controller, ':') && std::getline(groups, group);) {
    const fs::path relative = fs::path(group).relative_path();
    if (controller.empty()) {
      left =
          left_in_group(root, relative, {"sys/fs/cgroup", {"memory.max", "memory.high"}, "memory.current", ""}, left);
    } else if (controller == "memory") {
      left = left_in_group(
          root, relative, {"sys/fs/cgroup/memory", {"memory.limit_in_bytes"}, "memory.usage_in_bytes", "total_"}, left);
    }
  }
  return left;
}

std::string boot_id() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

}  // namespace refocal::platform
