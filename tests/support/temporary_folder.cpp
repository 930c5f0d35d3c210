#include "tests/support/temporary_folder.hpp"

#include <fstream>

#include "engine/core/error.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/paths.hpp"

namespace refocal::test {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() : path_(platform::create_unique_file(fs::temp_directory_path(), "refocal-test-")) {
  fs::remove(path_);
  REFOCAL_CHECK(fs::create_directory(path_));
}

TemporaryFolder::~TemporaryFolder() { platform::remove_tree(path_); }

void TemporaryFolder::write(const std::string& name, const std::string& content) const {
  REFOCAL_CHECK(std::ofstream(path_ / name, std::ios::binary) << content << std::flush);
}

std::string TemporaryFolder::read(const std::string& name) const {
  std::ifstream file(path_ / name, std::ios::binary);
  REFOCAL_CHECK(file.is_open());
  return {std::istreambuf_iterator<char>(file), {}};
}

std::set<std::string> TemporaryFolder::names() const {
  std::set<std::string> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) found.insert(entry.path().filename().string());
  return found;
}

}  // namespace refocal::test
