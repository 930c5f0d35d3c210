#include "tests/apps/command.hpp"

#include "engine/platform/process.hpp"
#include "tests/support/system.hpp"

namespace refocal::test {

std::string refocal_path() {
  return platform::own_binary().replace_filename(kOnWindows ? "refocal.exe" : "refocal").string();
}

Ending run_refocal(Words arguments, const std::filesystem::path& folder) {
  arguments.insert(arguments.begin(), refocal_path());
  return Child(arguments, folder).wait();
}

}  // namespace refocal::test
