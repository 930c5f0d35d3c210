#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "engine/core/error.hpp"

namespace refocal {

struct OutputRules {
  /// Whether an existing file may be replaced.
  bool force = false;
  bool sync = true;
  /// What the run reads, which is never replaced.
  std::vector<std::filesystem::path> inputs;
};

/// A finished file could not take its name. It must not be removed, as the message says where it is.
class LeftUnnamed : public RunError {
 public:
  using RunError::RunError;
};

/// The name that a file takes only when it is complete.
class OutputTarget {
 public:
  /// Throws InputError if an existing file holds what must not be lost. It is not asked about an empty one.
  using Guard = std::function<void(const std::filesystem::path&)>;

  OutputTarget(const std::filesystem::path& target, OutputRules rules, Guard guard);

  /// With symbolic links followed, so that it is the file that is replaced and not a link to it.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const OutputRules& rules() const { return rules_; }

  /// Throws InputError if it may not be written.
  void check() const;

  /// Moves a file there from the same file system.
  void publish(const std::filesystem::path& finished) const;

 private:
  std::string shown_;
  std::filesystem::path path_;
  OutputRules rules_;
  Guard guard_;
};

}  // namespace refocal
