#pragma once

// Arrays in files of any format. A file's content says which it has, never its name.

#include "io/common/input_array.hpp"

namespace refocal {

/// Opens the dataset named, or else the file's one obvious array. A folder or a pattern gives those of its files along
/// a new first axis. Throws InputError.
Input open_input(const Address& address);

/// Opens one file of a folder or a pattern. Throws InputError.
Input open_frame_file(const Address& address);

/// As open_input, but parts of it may be missing. Call `refuse_missing` before anything is read.
Input open_incomplete_input(const Address& address);

/// Throws InputError if a missing part lies in what the slices select, or anywhere if there are none.
void refuse_missing(const Input& input, const std::vector<Slice>& slices = {});

/// All that lies at or below the address. Throws InputError.
Catalogue list_arrays(const Address& address);

/// The files that a folder or a pattern stands for. Throws InputError.
FileListing list_files(const Address& address, std::vector<std::string>& warnings);

}  // namespace refocal
