#pragma once

#include "api/caller_monitor.hpp"
#include "api/file_stamps.hpp"
#include "api/pipeline_builder.hpp"

namespace refocal::api {

/// Serves the caller's arrays, and datasets through the command. It keeps a record of all that it serves.
class RecordingLoader final : public ArrayLoader {
 public:
  RecordingLoader(const Document& document, const CallerMonitor& monitor) : document_(document), monitor_(monitor) {}

  std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& folder) override;
  HostArray read(const std::string& address, const std::filesystem::path& folder) override;
  std::string read_text(const std::filesystem::path& file) override;

  /// One pipeline and one input lower to the same graph whenever this is the same.
  [[nodiscard]] const std::string& record() const { return record_; }

  /// Of all the files that it has read.
  [[nodiscard]] const FileStamps& stamps() const { return stamps_; }

 private:
  const Document& document_;
  const CallerMonitor& monitor_;
  std::string record_;
  FileStamps stamps_;
};

}  // namespace refocal::api
