#include "engine/core/error.hpp"
#include "engine/platform/windows_api.hpp"
#include "tests/support/system.hpp"

namespace refocal::test {

Buffer map_file(const std::filesystem::path& file) {
  const platform::Handle opened = platform::open_shared(file, GENERIC_READ | GENERIC_WRITE);
  const platform::Handle mapping =
      platform::own(CreateFileMappingW(opened.get(), nullptr, PAGE_READWRITE, 0, 0, nullptr));
  void* const start = MapViewOfFile(mapping.get(), FILE_MAP_WRITE, 0, 0, 0);
  REFOCAL_CHECK(start != nullptr);
  return {static_cast<std::byte*>(start), static_cast<Index>(file_size(file)),
          [](std::byte* memory) { UnmapViewOfFile(memory); }};
}

}  // namespace refocal::test
