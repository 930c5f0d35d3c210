#pragma once

#include "api/command.hpp"
#include "api/pipeline_builder.hpp"

namespace refocal::api {

/// The TOML of a pipeline file, or of the pipeline that a result records.
std::string read_pipeline_text(const std::filesystem::path& file);

/// Writes a pipeline file, and an HDF5 file beside it for each of the caller's arrays.
void save(Document document, const std::filesystem::path& file, const CallerMonitor& monitor);

/// Has the command run the pipeline, and returns its JSON report.
std::string run_file(Document document, const FileRun& run, CallerMonitor& monitor);

}  // namespace refocal::api
