#pragma once

#include "api/command.hpp"
#include "api/draft.hpp"

namespace refocal::api {

/// Writes a pipeline file, and an HDF5 file beside it for each of the caller's arrays.
void save(Document document, const std::filesystem::path& file, const CallerMonitor& monitor);

/// Has the command run the pipeline, and returns its JSON report.
std::string run_file(Document document, const FileRun& run, CallerMonitor& monitor);

}  // namespace refocal::api
