#pragma once

#include <optional>

#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// How a stored type is read.
struct Element {
  DType dtype;
  /// What H5Dread must be asked for to give that dtype.
  Handle in_memory;
};

/// Nothing if the type does not hold one real or complex number.
std::optional<Element> read_as_number(hid_t stored);

/// "text", "records {x, y, z}" and the like.
std::string describe_other(hid_t stored);

/// Complex is a compound of these two.
Handle make_type(DType dtype, const char* real = "r", const char* imaginary = "i");

}  // namespace refocal::hdf5
