#include "engine/platform/file.hpp"

#include <array>
#include <random>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file_parts.hpp"
#include "engine/platform/last_error.hpp"

namespace refocal::platform {

namespace fs = std::filesystem;

std::string random_name(const std::string& prefix) { return text("{}{:08x}", prefix, std::random_device()()); }

void refuse_folder(const fs::path& folder) {
  const std::string cause = last_error();
  throw InputError(text("cannot write in the folder {}: {}", folder.string(), cause));
}

File::File(const fs::path& path, std::string description)
    : File(std::move(description), open_existing(path, Use::write)) {
  if (!file_) throw RunError(text("cannot open {}: {}", description_, last_error()));
}

File File::to_read(const fs::path& path) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(text("cannot read {}: {}", path.string(), cause));
  };
  std::error_code failure;
  const fs::file_status status = fs::status(path, failure);
  if (failure) refuse(failure.message());
  if (!is_regular_file(status)) refuse(is_directory(status) ? "it is a folder" : "it is not a regular file");
  Handle file = open_existing(path, Use::read);
  if (!file) refuse(last_error());
  return {path.string(), std::move(file)};
}

void File::read(Index offset, std::byte* data, Index bytes) const { read(offset, std::array{std::span(data, bytes)}); }

void File::write(Index offset, const std::byte* data, Index bytes) const {
  if (!try_mapped_write(offset, data, bytes)) write(offset, std::array{std::span(data, bytes)});
}

}  // namespace refocal::platform
