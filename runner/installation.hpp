#pragma once

#include <filesystem>
#include <vector>

#include "runner/diagnosis.hpp"

namespace refocal {

/// Describes the system, diagnoses it, and runs a job of each main kind on each device that works.
std::vector<Check> check_installation();

/// Has this refocal command write and read files whose names have spaces and Chinese characters.
Check check_files(const std::filesystem::path& command);

}  // namespace refocal
