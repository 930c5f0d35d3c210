#pragma once

// Arrays in files of any format. A file's content says which it has, never its name.

#include "io/common/input_array.hpp"

namespace refocal {

/// Opens the dataset named, or else the file's one obvious array. Throws InputError.
Input open_input(const Address& address);

/// All that lies at or below the address. Throws InputError.
Catalogue list_arrays(const Address& address);

}  // namespace refocal
