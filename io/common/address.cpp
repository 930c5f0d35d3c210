#include "io/common/address.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"

namespace refocal {

namespace fs = std::filesystem;

Address Address::parse(const std::string& written, const fs::path& folder) {
  if (written.empty()) throw InputError("a file's name is empty");
  std::error_code ignored;  // What cannot be looked at is reported when it is opened.
  const fs::path whole = platform::named_in(folder, written);
  if (fs::exists(whole, ignored)) return {whole};
  // A drive's colon is no separator.
  const std::size_t first = std::max(
      {std::size_t{1}, fs::path(written).root_name().native().size(), platform::root_of(written).string().size()});
  for (std::size_t colon = written.find(':', first); colon != std::string::npos; colon = written.find(':', colon + 1)) {
    const fs::path file = platform::named_in(folder, written.substr(0, colon));
    std::string rest = written.substr(colon + 1);
    // On Windows, MATLAB's fullfile and Python's Path turn the dataset's slashes round too.
    constexpr char kSeparator = fs::path::preferred_separator;
    if (rest.starts_with(kSeparator)) std::ranges::replace(rest, kSeparator, '/');
    if (rest.starts_with('/')) {
      if (!fs::is_directory(fs::path(file).concat(":"), ignored)) return {file, rest};
    } else if (const std::string ending = lower_case(file.extension().string());
               ending == ".h5" || ending == ".hdf5" || ending == ".mat" || fs::is_regular_file(file, ignored) ||
               (!ending.empty() && written.find_first_of("*?]") < colon) ||
               (fs::is_directory(file, ignored) && rest.find_first_of("./*?") == std::string::npos)) {
      return {file, rest.empty() ? rest : '/' + rest};
    }
  }
  return {whole};
}

std::string Address::describe() const {
  return dataset.empty() ? file.string() : text("{}:{}", file.string(), dataset);
}

}  // namespace refocal
