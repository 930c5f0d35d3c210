#pragma once

#include <optional>

#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// How a stored type is read.
struct Element {
  DType dtype;
  /// What H5Dread must be asked for to give that dtype.
  Handle in_memory;
  /// An array type has many numbers in each element. Its axes follow the dataset's own.
  Shape shape;
};

/// Nothing if the type holds anything but real or complex numbers of one kind. HDF5 converts them to `wanted`, if that
/// is given.
std::optional<Element> read_as_number(hid_t stored, std::optional<Scalar> wanted = {});

/// The shape of the array that a dataset of such elements stands for.
Shape shape_with_elements(hid_t dataset, const Element& element);

/// "text", "records {x, y, z}" and the like.
std::string describe_other(hid_t stored);

/// Complex is a compound of these two.
Handle make_type(DType dtype, const char* real = "r", const char* imaginary = "i");

}  // namespace refocal::hdf5
