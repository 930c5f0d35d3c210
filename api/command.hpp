#pragma once

// What librefocal has the refocal command do, so that HDF5 stays out of the caller's process. Whatever the command
// refuses or fails at is thrown here, with its message.

#include <filesystem>

#include "api/caller_monitor.hpp"
#include "engine/core/axis.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal::api {

/// What `refocal run` is to do with a pipeline.
struct FileRun {
  std::string input;
  std::string output;
  bool force = false;
  bool resume = false;
};

/// All but the values of an array in a file.
struct DatasetHeader {
  ArraySpec spec;
  ChunkLayout layout;
  std::vector<Axis> axes;
  std::string unit;
  /// Every file that the array draws on.
  std::vector<std::filesystem::path> files;
  std::vector<std::string> warnings;
};

/// Looks beside the library, in the bin folder next to the library's, and on the path.
std::optional<std::filesystem::path> find_command();

class CommandChannel;

/// A dataset that the command holds open for as long as this lasts. One thread may use it at a time.
class OpenDataset final : public Interface {
 public:
  OpenDataset(const std::string& address, const CallerMonitor& monitor);
  ~OpenDataset() override;

  [[nodiscard]] const DatasetHeader& header() const { return header_; }

  /// Fills `into` densely. `cached_chunks` is for Source::cache_chunks.
  void read(const Region& part, std::byte* into, const CallerMonitor& monitor, std::optional<Index> cached_chunks = {});

  /// Reads the whole array into a sink on the host. `progress` gets the bytes so far.
  void read_all(Sink& sink, const CallerMonitor& monitor, const std::function<void(Index)>& progress = {});

 private:
  std::unique_ptr<CommandChannel> command_;
  DatasetHeader header_;
};

/// Writes a new HDF5 file, in place of any that Refocal wrote.
void write_dataset(Source& source, const std::filesystem::path& file, const CallerMonitor& monitor);

/// The text of the pipeline that a result records.
std::string ask_for_pipeline(const std::filesystem::path& result);

/// Returns the command's JSON report.
std::string run_command(const std::filesystem::path& pipeline, const FileRun& run, CallerMonitor& monitor);

}  // namespace refocal::api
