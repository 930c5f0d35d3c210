#pragma once

#include <cstddef>

#include "ops/strided_index.hpp"

namespace refocal {

/// A strided copy whose source runs fastest down the columns of its dense target. It goes a square tile at a time, so
/// that both sides are accessed in runs.
struct Transposition {
  /// The offset of each plane of rows and columns.
  StridedIndex source_planes;
  StridedIndex target_planes;
  Index rows = 0;
  Index columns = 0;
  Index source_row_stride = 0;
  Index source_column_stride = 0;
  Index target_row_stride = 0;
};

}  // namespace refocal
