#pragma once

#include <filesystem>

#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// As (..., y, x, sample), with the axes that its metadata gives to the pages. Throws InputError.
std::unique_ptr<Source> open_tiff(const std::filesystem::path& path);

}  // namespace refocal
