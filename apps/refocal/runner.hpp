#pragma once

#include "apps/refocal/request.hpp"
#include "stages/fronts/report.hpp"

namespace refocal::app {

/// Takes inputs through one pipeline, on a device that it starts once.
class Runner {
 public:
  /// No run replaces a file among `spared`.
  Runner(const RunArguments& arguments, std::vector<std::filesystem::path> spared = {});

  /// Says the summary, if that is wanted, and returns what --json would give.
  Json run(const TypedInput& input, const Address& output);

  /// Throws InputError if the device cannot be used.
  Engine& engine();

 private:
  const RunArguments& arguments_;
  Recipe recipe_;
  std::vector<std::filesystem::path> spared_;
  std::optional<Engine> engine_;
  bool has_told_device_ = false;
};

}  // namespace refocal::app
