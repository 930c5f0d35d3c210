#pragma once

// Finds the few numbers that change as a result grows, in object headers of version 1. Those have no checksum, so one
// small write changes a number, and no kill can tear it. Headers that HDF5 did not just make for us are not read.

#include <string_view>

#include "engine/platform/file.hpp"

namespace refocal::hdf5 {

/// HDF5's address of nothing.
inline constexpr Index kNoAddress = -1;

/// Where a superblock of version 0 states the size of its file.
inline constexpr Index kEndOfFileOffset = 40;

/// Each returns an offset in the file. `header` is the address of an object.
Index find_extent(const platform::File& file, Index header, std::size_t axis);
Index find_index_address(const platform::File& file, Index header);
Index find_attribute_value(const platform::File& file, Index header, std::string_view name);

/// Writes 8 bytes.
void write_number(const platform::File& file, Index offset, Index number);

}  // namespace refocal::hdf5
