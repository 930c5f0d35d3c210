#include "stages/options/text_file.hpp"

#include <cerrno>
#include <fstream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {

std::string read_text_file(const std::filesystem::path& file, std::string_view role) {
  // Room for a kernel written out, yet a volume given by mistake is refused before it is read.
  constexpr Index kLargestFile = 16 * kMiB;
  const auto refuse = [&](const std::string& cause) {
    throw InputError(text("cannot read {} {}: {}", role, file.string(), cause));
  };
  std::ifstream stream(file, std::ios::binary);
  if (!stream) refuse(std::generic_category().message(errno));
  if (is_directory(file)) refuse("it is a folder");
  if (is_regular_file(file) && file_size(file) > kLargestFile)
    refuse("it is larger than " + format_bytes(kLargestFile));
  return {std::istreambuf_iterator<char>(stream), {}};
}

}  // namespace refocal
