#pragma once

#include <map>
#include <string>
#include <string_view>

#include "engine/core/index.hpp"

namespace refocal {

/// What steps noticed in the data. Stages name the counters and explain them; the engine only carries them.
struct Diagnostics {
  /// Only counters above 0 have an entry.
  std::map<std::string, Index, std::less<>> counters;
  /// Why the result is wrong, if it is. The run then fails.
  std::string fault;

  void add(std::string_view name, Index more) {
    if (more > 0) counters[std::string(name)] += more;
  }

  [[nodiscard]] Index count(std::string_view name) const {
    const auto found = counters.find(name);
    return found == counters.end() ? 0 : found->second;
  }

  [[nodiscard]] bool has(std::string_view name) const { return count(name) > 0; }
};

}  // namespace refocal
