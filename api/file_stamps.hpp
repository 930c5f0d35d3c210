#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace refocal::api {

/// Tells whether files are still as they were read, without reading them again. Make it before any is opened.
class FileStamps {
 public:
  void add(const std::vector<std::filesystem::path>& files);

  [[nodiscard]] bool are_current() const;

 private:
  std::filesystem::file_time_type start_ = std::filesystem::file_time_type::clock::now();
  std::map<std::filesystem::path, std::string> stamps_;
  /// A write could leave the stamp of a file as it is: one soon after the last, or one through a mapping.
  bool is_in_doubt_ = false;
};

}  // namespace refocal::api
