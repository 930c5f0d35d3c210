#pragma once

// Writes HDF5 as other programs do, with none of Refocal's marks.

#include "io/formats/hdf5/api.hpp"
#include "tests/support/arrays.hpp"

namespace refocal::test {

/// Owns an identifier that a test has just made.
hdf5::Handle own(hid_t id);

/// Opens the file to add to it, or creates it.
hdf5::Handle open_to_write(const std::filesystem::path& file);

/// `data` is as the file stores it; with none, nothing is written.
void add_dataset(const std::filesystem::path& file, const std::string& name, hid_t type, const Shape& shape,
                 const void* data, hid_t creation = H5P_DEFAULT);

void add_array(const std::filesystem::path& file, const std::string& name, const Array& array,
               hid_t creation = H5P_DEFAULT);
void add_text(const std::filesystem::path& file, const std::string& name);

Array read_array(const std::filesystem::path& file, const std::string& name = "");

}  // namespace refocal::test
