#include "pipeline/options/text_file.hpp"

#include <cerrno>
#include <fstream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {

std::string read_text_file(const std::filesystem::path& file, std::string_view role) {
  // Room for a kernel written out, yet a volume given by mistake is refused at once.
  constexpr Index kLargestFile = 16 * kMiB;
  const auto refuse = [&](const std::string& cause) {
    throw InputError(text("cannot read {} {}: {}", role, file.string(), cause));
  };
  std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    const std::string cause = std::generic_category().message(errno);
    // Notepad adds this ending, and Windows then hides it.
    const std::filesystem::path as_saved = std::filesystem::path(file) += ".txt";
    std::error_code unknown;
    refuse(exists(as_saved, unknown) ? text("{}, but there is {}", cause, as_saved.string()) : cause);
  }
  if (is_directory(file)) refuse("it is a folder");
  // A pipe or a device has no size to ask for, and may have no end.
  std::string content;
  for (std::string piece(64 * kKiB, '\0'); stream && std::ssize(content) <= kLargestFile;)
    content.append(piece, 0, stream.read(piece.data(), std::ssize(piece)).gcount());
  if (stream.bad()) refuse(std::generic_category().message(errno));
  if (std::ssize(content) > kLargestFile) refuse("it is larger than " + format_bytes(kLargestFile));
  return content;
}

}  // namespace refocal
