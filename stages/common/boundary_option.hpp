#pragma once

#include "stages/options/options.hpp"

namespace refocal {

/// Its words are in the order of Boundary.
inline Option boundary_option() {
  return {.name = "boundary",
          .kind = Option::Kind::choice,
          .help = "what lies beyond the edges; reflect does not repeat the edge, symmetric does",
          .words = {"zero", "replicate", "symmetric", "reflect", "circular"}};
}

}  // namespace refocal
