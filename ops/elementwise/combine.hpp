#pragma once

#include "engine/graph/step.hpp"
#include "ops/elementwise/combine_kernel.hpp"

namespace refocal {

/// Combines an array with a smaller one of its type, which has the listed axes of it in that order.
/// For `spectra`, it reports those that a NaN or Inf has spoiled.
std::shared_ptr<const Step> make_combine(std::string name, Combination combination, const ArraySpec& input,
                                         const std::vector<std::size_t>& operand_axes, bool spectra = false);

/// The uses, and a chunk's walk, for an input that has only these axes of a step's domain.
std::vector<AxisUse> following(const std::vector<std::size_t>& axes);
StridedIndex broadcast_index(const Shape& tile, const std::vector<std::size_t>& axes);

}  // namespace refocal
