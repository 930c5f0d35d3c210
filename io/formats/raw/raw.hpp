#pragma once

// A file of bare numbers. Its layout takes the place of a dataset's name: "/raw:TYPE:SHAPE[:OFFSET]".

#include <bit>

#include "engine/runtime/endpoint.hpp"
#include "io/common/address.hpp"

namespace refocal {

inline constexpr std::string_view kRawPrefix = "/raw:";

inline bool is_raw_layout(const std::string& dataset) { return dataset.starts_with(kRawPrefix); }

struct RawLayout {
  /// One length may be -1.
  ArraySpec spec;
  Index offset = 0;
  std::endian order = std::endian::little;
};

/// Throws InputError.
RawLayout parse_raw_layout(const std::string& dataset);

/// For frames without an end: the shape must start with -1, and comes back without it. Throws InputError.
RawLayout parse_raw_frames(const std::string& dataset);

/// Throws InputError.
std::unique_ptr<Source> open_raw(const Address& address, std::vector<std::string>& warnings);

}  // namespace refocal
