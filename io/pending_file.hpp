#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "engine/core/interface.hpp"

namespace refocal {

struct OutputRules {
  /// Whether an existing file may be replaced.
  bool force = false;
  bool sync = true;
  /// What the run reads, which is never replaced.
  std::vector<std::filesystem::path> inputs;
};

/// A file that is written beside its target, and takes the target's name only when it is complete.
class PendingFile final : public Interface {
 public:
  /// Throws InputError if an existing file holds what must not be lost. It is not asked about an empty one.
  using Guard = std::function<void(const std::filesystem::path&)>;

  /// Throws InputError if the target may not be written.
  PendingFile(const std::filesystem::path& target, OutputRules rules, Guard guard);
  ~PendingFile() override;

  /// Where to write.
  [[nodiscard]] const std::filesystem::path& path() const { return temporary_; }
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }

  void commit();

 private:
  void check_target() const;

  std::string shown_;
  std::filesystem::path target_;
  OutputRules rules_;
  Guard guard_;
  std::filesystem::path temporary_;
};

}  // namespace refocal
