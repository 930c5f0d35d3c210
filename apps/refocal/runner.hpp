#pragma once

#include "apps/refocal/request.hpp"
#include "io/distributed/communicator.hpp"
#include "io/run/run_result.hpp"
#include "runner/report.hpp"

namespace refocal::app {

/// Takes inputs through one pipeline, on a device that it starts once.
class Runner {
 public:
  /// No run replaces a file among `spared`. Each process of the communicator makes the same calls, within
  /// Communicator::together.
  Runner(const RunArguments& arguments, Communicator& communicator,
         const std::vector<std::filesystem::path>& spared = {});

  /// Says the summary, if that is wanted, and returns what --json would give.
  Json run(const TypedInput& input, const Address& output);

  /// Throws InputError if the device cannot be used.
  Engine& engine();

 private:
  std::unique_ptr<RunResult> open_result(const Request& request, const Address& output, const OutputRules& rules);
  void tell_of_devices(Lowering& lowering);

  const RunArguments& arguments_;
  Communicator& communicator_;
  Recipe recipe_;
  std::shared_ptr<const FileSet> spared_;
  std::optional<Engine> engine_;
  bool has_told_device_ = false;
};

}  // namespace refocal::app
