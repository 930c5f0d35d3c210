#pragma once

#include "engine/core/interface.hpp"
#include "io/output/output_target.hpp"

namespace refocal {

/// A file that is written beside its target, and takes the target's name only when it is complete.
class PendingFile final : public Interface {
 public:
  /// Throws InputError if the target may not be written.
  PendingFile(const std::filesystem::path& target, OutputRules rules, OutputTarget::Guard guard);
  ~PendingFile() override;

  /// Where to write.
  [[nodiscard]] const std::filesystem::path& path() const { return temporary_; }
  [[nodiscard]] const std::filesystem::path& target() const { return target_.path(); }

  void commit();

 private:
  OutputTarget target_;
  std::filesystem::path temporary_;
};

}  // namespace refocal
