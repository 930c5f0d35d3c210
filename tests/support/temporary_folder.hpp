#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "engine/core/interface.hpp"

namespace refocal::test {

class TemporaryFolder final : public Interface {
 public:
  TemporaryFolder();
  ~TemporaryFolder() override;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  void write(const std::string& name, const std::string& content) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] std::set<std::string> names() const;

 private:
  std::filesystem::path path_;
};

}  // namespace refocal::test
