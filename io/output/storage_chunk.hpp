#pragma once

#include "engine/core/array_spec.hpp"

namespace refocal {

/// A shape of about this many bytes for a result's storage chunks, such that each lies within one of the tiles that are
/// written.
Shape storage_chunk_within(const ArraySpec& spec, const Shape& tile, Index bytes);

}  // namespace refocal
