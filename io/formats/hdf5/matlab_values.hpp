#pragma once

// In a MAT file of version 7.3, a cell is a dataset of references. A struct is a group, and an array of structs is one
// whose fields are datasets of references without a class.

#include "engine/runtime/endpoint.hpp"
#include "io/common/address.hpp"
#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// Whether the name is that of a cell or of a field of several structs, or leads into one.
bool names_matlab_elements(hid_t file, const std::string& dataset);

/// For such a name. Throws InputError.
std::unique_ptr<Source> open_matlab_elements(hid_t file, const Address& address);

}  // namespace refocal::hdf5
