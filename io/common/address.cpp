#include "io/common/address.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {

namespace fs = std::filesystem;

Address Address::parse(const std::string& written, const fs::path& folder) {
  if (written.empty()) throw InputError("a file's name is empty");
  std::error_code ignored;  // What cannot be looked at is reported when it is opened.
  if (fs::exists(folder / written, ignored)) return {folder / written};
  for (std::size_t colon = written.find(':', 1); colon != std::string::npos; colon = written.find(':', colon + 1)) {
    const fs::path file = folder / written.substr(0, colon);
    const std::string rest = written.substr(colon + 1);
    if (rest.starts_with('/')) {
      if (!fs::is_directory(folder / written.substr(0, colon + 1), ignored)) return {file, rest};
    } else if (const std::string ending = lower_case(file.extension().string());
               ending == ".h5" || ending == ".hdf5" || fs::is_regular_file(file, ignored) ||
               (!ending.empty() && written.find_first_of("*?]") < colon) ||
               (fs::is_directory(file, ignored) && rest.find_first_of("./*?") == std::string::npos)) {
      return {file, rest.empty() ? rest : '/' + rest};
    }
  }
  return {folder / written};
}

std::string Address::describe() const {
  return dataset.empty() ? file.string() : text("{}:{}", file.string(), dataset);
}

}  // namespace refocal
