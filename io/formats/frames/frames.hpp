#pragma once

// The files of a folder or a pattern as one array, with the files along its first axis.

#include "io/common/input_array.hpp"

namespace refocal {

using OpenFrame = Input (*)(const Address&);

/// `listing` has the address's files, and its dataset is looked for in each. Throws InputError.
Input open_frames(const Address& address, FileListing listing, OpenFrame open_frame);

}  // namespace refocal
