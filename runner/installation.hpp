#pragma once

#include <filesystem>
#include <string>

#include "engine/gpu_choice.hpp"
#include "runner/diagnosis.hpp"

namespace refocal {

Check describe_system();

/// Runs a job of each main kind on the device, and compares each with the CPU's result.
Check check_stages(const std::string& name, const DeviceChoice& device);

/// Has this refocal command write and read files whose names have spaces and Chinese characters.
Check check_files(const std::filesystem::path& command);

}  // namespace refocal
