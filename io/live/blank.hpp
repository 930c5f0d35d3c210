#pragma once

// Many writers set space aside before they fill it, and no file says how far they have got. But they fill it in order.
// So a frame is whole once its last sample, or any later one, is no longer blank.

#include "engine/core/dtype.hpp"
#include "io/common/codecs.hpp"

namespace refocal {

/// How many elements at the end are zero, NaN, or equal to `fill` if there is one.
Index blank_tail(ConstBytes values, DType dtype, ConstBytes fill = {});

/// Whether a blank end is too long to be a part of the scene, given the longest that whole frames have had.
inline bool is_unusual_tail(Index tail, Index longest) {
  constexpr Index kByChance = 8;
  return tail > std::max(kByChance, 2 * longest);
}

}  // namespace refocal
