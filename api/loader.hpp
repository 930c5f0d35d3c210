#pragma once

#include "api/datasets.hpp"
#include "api/pipeline_builder.hpp"

namespace refocal::api {

/// The files that lowering a pipeline has read.
struct FilesInUse {
  /// By address.
  std::map<std::string, std::shared_ptr<Dataset>> datasets;
  FileStamps texts;

  /// False once one of them may have changed.
  [[nodiscard]] bool are_current() const;
  /// Ends the commands that stream datasets.
  void close() const;
};

/// Serves the caller's arrays, and datasets through the command. It keeps a record of all that it serves.
class RecordingLoader final : public ArrayLoader {
 public:
  /// The datasets that it brings into memory take at most a quarter of `host_memory`.
  RecordingLoader(const Document& document, DatasetCache& cache, std::optional<Index> host_memory,
                  const CallerMonitor& monitor);

  std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& folder) override;
  LabelledSource open_further_input(const std::string& address, const std::filesystem::path& folder) override;
  std::string unit_of(const std::string& address, const std::filesystem::path& folder) override;
  HostArray read(const std::string& address, const std::filesystem::path& folder) override;
  std::string read_text(const std::filesystem::path& file) override;

  /// One pipeline and one input lower to the same graph whenever this is the same.
  [[nodiscard]] const std::string& record() const { return record_; }

  [[nodiscard]] const FilesInUse& files() const { return files_; }

 private:
  Dataset& dataset_at(const std::string& address);

  const Document& document_;
  DatasetCache& cache_;
  Index bytes_left_;
  const CallerMonitor& monitor_;
  std::string record_;
  FilesInUse files_;
};

}  // namespace refocal::api
