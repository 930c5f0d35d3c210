#pragma once

#include <vector>

#include "engine/core/region.hpp"
#include "engine/platform/host_copy.hpp"

namespace refocal::api {

/// Does the work of Source::read for a source that can only give dense boxes. `fill` gets the memory for `part`.
template <class Fill>
void fill_from_dense(const Region& part, const Block& into, Index element_bytes, Executor& executor, const Fill& fill) {
  if (part == into.region) return fill(into.data);
  // The part is a piece of a halo that wraps.
  std::vector<std::byte> dense(element_count(shape_of(part)) * element_bytes);
  fill(dense.data());
  host_copy(Runs(part, part, into.region, element_bytes), dense.data(), into.data, executor);
}

}  // namespace refocal::api
