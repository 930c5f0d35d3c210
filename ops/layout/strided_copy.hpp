#pragma once

#include "engine/backends/device.hpp"
#include "engine/core/array_spec.hpp"

namespace refocal {

/// Enqueues the gathering of a box into a dense array. The strides are the source's, in elements.
void copy_strided(Stream& stream, const Shape& box, const Shape& strides, Index element_bytes, const std::byte* from,
                  std::byte* to);

}  // namespace refocal
