#include "io/output/storage_chunk.hpp"

#include <cmath>

#include "engine/core/region.hpp"

namespace refocal {

Shape storage_chunk_within(const ArraySpec& spec, const Shape& tile, Index bytes) {
  Shape chunk = dense_tile(tile, bytes / spec.dtype.bytes());
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    if (tile[axis] == spec.shape[axis]) continue;
    // The divisor that is nearest by ratio, so that a prime length does not give chunks of one element.
    Index below = chunk[axis];
    Index above = chunk[axis];
    while (tile[axis] % below != 0) --below;
    while (tile[axis] % above != 0) ++above;
    const bool is_nearer = static_cast<double>(above) * static_cast<double>(below) < std::pow(chunk[axis], 2);
    chunk[axis] = is_nearer && above / chunk[axis] < kKiB ? above : below;
  }
  return chunk;
}

}  // namespace refocal
