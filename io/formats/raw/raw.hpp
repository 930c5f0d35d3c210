#pragma once

// A file of bare numbers. Its layout takes the place of a dataset's name: "/raw:TYPE:SHAPE[:OFFSET]".

#include "engine/runtime/endpoint.hpp"
#include "io/common/address.hpp"

namespace refocal {

inline constexpr std::string_view kRawPrefix = "/raw:";

inline bool is_raw_layout(const std::string& dataset) { return dataset.starts_with(kRawPrefix); }

/// Throws InputError.
std::unique_ptr<Source> open_raw(const Address& address, std::vector<std::string>& warnings);

}  // namespace refocal
