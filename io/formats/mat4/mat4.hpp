#pragma once

// MAT files of version 4, which oscilloscopes still write. Each variable is a matrix behind five numbers and a name.

#include "io/common/input_array.hpp"

namespace refocal {

/// Such a file has no signature, so this asks whether it begins with a variable.
bool is_mat4_header(std::string_view head);

/// These throw InputError.
Catalogue list_mat4(const std::filesystem::path& path);
Input open_mat4(const Address& address);

}  // namespace refocal
