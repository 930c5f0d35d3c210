#pragma once

#include <optional>
#include <vector>

#include "engine/graph/step.hpp"

namespace refocal {

/// Neighbouring axes of a domain that a kernel takes as one, because every array runs through them evenly.
struct KernelLoop {
  /// The axes are [first, last], and `last` is the fastest.
  std::size_t first = 0;
  std::size_t last = 0;

  [[nodiscard]] Index extent(const Shape& tile) const { return element_count(tile, first, last + 1); }
  /// The axis of an input that has the loop's stride. There is none if the input is broadcast along the loop.
  [[nodiscard]] std::optional<std::size_t> axis_of(const Term::Input& input) const;
};

/// Divides the domain, which has at least one axis, into loops. The first is along the kernel's lines:
/// it is the axis `transformed` if there is one. The others count the lines, from the fastest. An axis that
/// counts an input's frames has a loop of its own.
std::vector<KernelLoop> loops_of(const Term& term, const Signature& signature, std::optional<std::size_t> transformed);

}  // namespace refocal
