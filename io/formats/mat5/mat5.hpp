#pragma once

// MAT files before version 7.3. A variable's shape is its MATLAB size reversed, and a struct's fields lie below it.
//
// This is not matio, because an input has to stream. matio reaches a part of a compressed variable by inflating from
// the variable's start on each call, through one handle that threads cannot share, so a run in chunks would take time
// that grows with the square of the size. Here the stream is gone through once, and then any thread inflates any part.

#include "io/common/input_array.hpp"

namespace refocal {

inline constexpr Index kMat5HeaderBytes = 128;

bool is_mat5_header(std::string_view head);

/// These throw InputError.
Catalogue list_mat5(const std::filesystem::path& path);
Input open_mat5(const Address& address);

}  // namespace refocal
