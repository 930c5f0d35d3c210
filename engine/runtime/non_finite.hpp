#pragma once

#include <functional>

#include "engine/runtime/endpoint.hpp"

namespace refocal {

struct NonFiniteCensus {
  Index count = 0;
  /// The position of the first NaN or Inf.
  Shape first;
};

/// Counts a source's NaNs and Infs on the host. It calls `poll` between slabs, which may throw to stop the count.
NonFiniteCensus count_non_finite(Source& source, const std::function<void()>& poll);

}  // namespace refocal
