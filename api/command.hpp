#pragma once

// What librefocal has the refocal command do, so that HDF5 stays out of the caller's process. Whatever the command
// refuses or fails at is thrown here, with its message.

#include <filesystem>

#include "api/caller_monitor.hpp"
#include "engine/platform/process.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal::api {

/// What `refocal run` is to do with a pipeline.
struct FileRun {
  std::string input;
  std::string output;
  bool force = false;
  bool resume = false;
};

/// Beside the library, in the bin folder next to its own, or on the path.
std::optional<std::filesystem::path> find_command();

/// A dataset on its way from the command.
class IncomingDataset {
 public:
  /// Waits only for the type and the shape.
  IncomingDataset(const std::string& address, const CallerMonitor& monitor);

  [[nodiscard]] const ArraySpec& spec() const { return spec_; }

  /// All that the dataset draws on.
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }

  /// Once. `progress` gets the bytes so far.
  void read_into(Sink& sink, const CallerMonitor& monitor, const std::function<void(Index)>& progress = {});

 private:
  /// Of the call that is under way.
  std::shared_ptr<const CallerMonitor*> monitor_;
  std::unique_ptr<platform::Child> child_;
  ArraySpec spec_;
  std::vector<std::filesystem::path> files_;
};

/// Writes a new HDF5 file, in place of any that Refocal wrote.
void write_dataset(Source& source, const std::filesystem::path& file, const CallerMonitor& monitor);

/// The text of the pipeline that a result records.
std::string ask_for_pipeline(const std::filesystem::path& result);

/// Returns the command's JSON report.
std::string run_command(const std::filesystem::path& pipeline, const FileRun& run, CallerMonitor& monitor);

}  // namespace refocal::api
