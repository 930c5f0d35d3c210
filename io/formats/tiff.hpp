#pragma once

#include <filesystem>

#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// As (page, y, x, sample), without the first or the last if there is only one. Throws InputError.
std::unique_ptr<Source> open_tiff(const std::filesystem::path& path);

}  // namespace refocal
