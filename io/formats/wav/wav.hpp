#pragma once

#include <filesystem>

#include "engine/core/axis.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal {

bool is_wav_header(std::string_view head);

/// As (channel, time), with the numbers that SciPy reads. Throws InputError.
std::unique_ptr<Source> open_wav(const std::filesystem::path& path, std::vector<Axis>& axes);

}  // namespace refocal
