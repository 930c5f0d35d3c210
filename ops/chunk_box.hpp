#pragma once

#include "engine/graph/step.hpp"
#include "ops/box_axis.hpp"

namespace refocal {

/// A chunk's part of `count` axes of a step's domain, from `first` on.
inline Box box_of(const Signature& signature, const Region& domain, std::size_t first, std::size_t count) {
  Box box;
  for (std::size_t i = 0; i < count; ++i) {
    box.at(box.size() - count + i) = {domain[first + i].begin, domain[first + i].size,
                                      signature.domain[first + i].extent};
  }
  return box;
}

}  // namespace refocal
