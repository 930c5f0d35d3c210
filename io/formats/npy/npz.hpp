#pragma once

// NumPy's ZIP archives of .npy files. minizip finds the members, and threads then read any part of one.

#include "io/common/input_array.hpp"

namespace refocal {

/// These throw InputError.
Catalogue list_npz(const std::filesystem::path& path);
Input open_npz(const Address& address);

}  // namespace refocal
