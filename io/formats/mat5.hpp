#pragma once

// MAT files before version 7.3. A variable's shape is its MATLAB size reversed, and a struct's fields lie below it.

#include "io/input.hpp"

namespace refocal {

inline constexpr Index kMat5HeaderBytes = 128;

bool is_mat5_header(std::string_view head);

/// These throw InputError.
Catalogue list_mat5(const std::filesystem::path& path);
Input open_mat5(const Address& address);

}  // namespace refocal
