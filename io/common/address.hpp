#pragma once

#include <filesystem>
#include <string>

namespace refocal {

/// What users write as `file[:/dataset]`.
struct Address {
  std::filesystem::path file;
  /// Empty if none was named.
  std::string dataset;

  /// A relative file starts in `folder`. A colon may also be part of a path, so this looks at what exists.
  static Address parse(const std::string& written, const std::filesystem::path& folder = {});

  [[nodiscard]] std::string describe() const;
};

}  // namespace refocal
