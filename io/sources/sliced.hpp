#pragma once

#include "engine/core/slice.hpp"
#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// Reads only what the slices select. There is one for each of the source's axes, in the order that the result has.
std::unique_ptr<Source> make_sliced_source(std::shared_ptr<Source> source, std::vector<Slice> slices);

}  // namespace refocal
