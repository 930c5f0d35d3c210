#pragma once

// An Eiger detector writes a scan in blocks of frames, each in a file of its own. Its master file's NXdata group links
// to them as data_000001 and so on.

#include "io/common/input_array.hpp"
#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// The names of a group's blocks, in order. Empty unless it is NXdata, and has several blocks and no other signal.
std::vector<std::string> eiger_blocks(hid_t object);

/// Joins the blocks of such a group along their first axis, up to the first that is missing. Throws InputError.
Input open_eiger_scan(hid_t file, const Address& group);

}  // namespace refocal::hdf5
