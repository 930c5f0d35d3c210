#include <fstream>

#include "apps/generate/generate.hpp"

namespace refocal::generate {

std::string read_file(const std::filesystem::path& path) {
  std::ifstream stream(path);
  if (!stream) throw std::runtime_error("cannot read " + path.string());
  return {std::istreambuf_iterator<char>(stream), {}};
}

void write_files(const std::filesystem::path& folder, const Files& files) {
  for (const auto& [name, content] : files) {
    const std::filesystem::path path = folder / name;
    create_directories(path.parent_path());
    if (!(std::ofstream(path) << content << std::flush)) throw std::runtime_error("cannot write " + path.string());
  }
}

}  // namespace refocal::generate
