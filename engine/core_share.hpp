#pragma once

#include <algorithm>
#include <span>

#include "engine/platform/process_limits.hpp"

namespace refocal {

/// How many cores fall to a process, which is at least one. Each core of its affinity mask is divided among the
/// processes that may run there. `all` has the masks of the machine's processes, this one included.
inline Index share_of_cores(const platform::CoreSet& own, std::span<const platform::CoreSet> all) {
  // Starting just above 0 makes up for rounding, as in a sum of thirds.
  double share = 1e-6;
  for (std::size_t core = 0; core < own.size(); ++core) {
    if (own[core])
      share += 1 / static_cast<double>(std::ranges::count_if(all, [&](const auto& mask) { return mask[core]; }));
  }
  return std::max<Index>(static_cast<Index>(share), 1);
}

}  // namespace refocal
