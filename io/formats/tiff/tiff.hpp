#pragma once

#include <filesystem>

#include "engine/core/axis.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// As (..., y, x, sample), with the axes that its metadata gives to the pages. `axes` gets the name of the samples'
/// axis. Throws InputError.
std::unique_ptr<Source> open_tiff(const std::filesystem::path& path, std::vector<Axis>& axes,
                                  std::vector<std::string>& warnings);

}  // namespace refocal
