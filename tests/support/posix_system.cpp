#include <sys/mman.h>

#include "engine/core/error.hpp"
#include "engine/platform/file.hpp"
#include "tests/support/system.hpp"

namespace refocal::test {

Buffer map_file(const std::filesystem::path& file) {
  const auto bytes = static_cast<Index>(file_size(file));
  const platform::Stdio opened(std::fopen(file.c_str(), "r+"), std::fclose);
  REFOCAL_CHECK(opened != nullptr);
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(opened.get()), 0);
  REFOCAL_CHECK(start != MAP_FAILED);
  return {static_cast<std::byte*>(start), bytes, [bytes](std::byte* memory) { munmap(memory, bytes); }};
}

}  // namespace refocal::test
