#pragma once

#include <optional>

#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

// Other programs put anything under any name, so one that is absent, damaged or of another kind is read as nothing.

/// Of fixed or variable length.
std::vector<std::string> read_strings(hid_t object, const char* name);
/// Empty unless the attribute is one string.
std::string read_string(hid_t object, const char* name);
bool has_attribute(hid_t object, const char* name);
std::vector<double> read_numbers(hid_t object, const char* name);
std::optional<double> read_number(hid_t object, const char* name);

void write_attribute(hid_t object, const char* name, hid_t type, const void* value, const std::string& action);
/// As UTF-8 of variable length, which h5py reads as `str`.
void write_string(hid_t object, const char* name, const std::string& value, const std::string& action);

}  // namespace refocal::hdf5
