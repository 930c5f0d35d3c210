#pragma once

#include "io/common/input_array.hpp"

namespace refocal::hdf5 {

bool is_hdf5(const std::filesystem::path& file);

/// Whether it starts as a MAT file does.
bool is_mat_file(const std::filesystem::path& file);

/// Whether it names what lies in a cell or an array of structs, and so no dataset of its own.
bool names_matlab_elements(const Address& address);

/// As refocal::open_incomplete_input.
Input open_input(const Address& address);

/// The unit of the dataset that an open input's address names, as the file spells it. Most have none.
std::string read_unit(const Address& address);

}  // namespace refocal::hdf5
