#pragma once

// From a dataset's stored numbers to the array that it stands for, by all the conventions that Refocal knows.

#include "io/conventions/metadata.hpp"
#include "io/sources/converted.hpp"

namespace refocal {

/// What a dataset holds if its numbers are no array of values, as those of MATLAB's text are not. Otherwise nothing.
std::optional<std::string> stands_for_other(const Metadata& metadata);

/// Whether the conversion does nothing but mark netCDF's default fill among 64-bit integers. It rounds the others, so
/// it is made only for a dataset that has that value.
bool is_only_for_gaps(const Metadata& metadata, const Conversion& conversion, Scalar stored);

struct Decoding {
  /// The stored numbers, with the type that they really have.
  ArraySpec spec;
  /// Nothing if they are the values.
  std::optional<Conversion> conversion;
};

/// Reads `stored` only for the size of an empty MATLAB array, or to look for those gaps. Throws InputError.
Decoding find_decoding(const Metadata& metadata, Source& stored);

}  // namespace refocal
