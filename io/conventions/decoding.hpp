#pragma once

// From a dataset's stored numbers to the array that it stands for, by all the conventions that Refocal knows.

#include "io/conventions/metadata.hpp"
#include "io/sources/converted.hpp"

namespace refocal {

/// What a dataset holds if its numbers are no array of values, as those of MATLAB's text are not. Otherwise nothing.
std::optional<std::string> stands_for_other(const Metadata& metadata);

/// Whether the conversion does nothing but mark missing values among 64-bit integers. No float holds all of those, so
/// it is made only for a dataset that has a missing value.
bool is_only_for_gaps(const Conversion& conversion, DType stored);

/// Reads 64-bit integers to see whether any is missing. If so they become float64, and it throws InputError if that
/// might round one.
bool has_gaps(Source& stored, const Conversion& conversion);

struct Decoding {
  /// The stored numbers, with the type that they really have.
  ArraySpec spec;
  /// Nothing if they are the values.
  std::optional<Conversion> conversion;
};

/// Reads `stored` only for the size of an empty MATLAB array, or to look for those gaps. Throws InputError.
Decoding find_decoding(const Metadata& metadata, Source& stored);

}  // namespace refocal
