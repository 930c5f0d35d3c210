#pragma once

#include "engine/core/index.hpp"

namespace refocal {

/// One of several processes that divide something among them, counted from 0.
struct Share {
  Index number = 0;
  Index count = 1;

  bool operator==(const Share&) const = default;
};

}  // namespace refocal
