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

/// Whether a name may be a pattern.
inline bool has_wildcard(std::string_view name) { return name.find_first_of("*?") != std::string_view::npos; }

}  // namespace refocal
