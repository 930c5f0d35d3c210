#pragma once

// How a MAT file of version 7.3 stores variables in HDF5.

#include "engine/core/array_spec.hpp"
#include "io/conventions/metadata.hpp"

namespace refocal {

/// What the dataset or its group holds, if that is a MATLAB variable but neither numbers nor one struct.
std::optional<std::string> matlab_other(const Metadata& metadata, MetadataPlace place);

/// MATLAB stores a logical array as bytes.
DType matlab_dtype(const Metadata& metadata, DType stored);

/// MATLAB stores an empty array as its size. Returns that array, or nothing for any other dataset. Throws InputError.
std::optional<ArraySpec> matlab_empty(const Metadata& metadata, const std::function<std::vector<double>()>& read_size);

}  // namespace refocal
