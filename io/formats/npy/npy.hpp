#pragma once

#include <filesystem>

#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// With the shape that NumPy shows, also for a file in Fortran's order. Throws InputError.
std::unique_ptr<Source> open_npy(const std::filesystem::path& path);

}  // namespace refocal
