#pragma once

#include "io/common/input_array.hpp"
#include "io/conventions/metadata.hpp"
#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// A further owner of the identifier.
Handle share(hid_t id);

/// What the numbers of a dataset stand for, without its axes. Throws InputError.
Input open_values(hid_t file, hid_t dataset, const Metadata& metadata, const Address& address);

/// The complex numbers whose parts these two are. They must be real, and of one shape.
Input join_complex_parts(Input real, Input imaginary);

}  // namespace refocal::hdf5
