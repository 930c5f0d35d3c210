#pragma once

#include "engine/graph/step.hpp"
#include "ops/elementwise/combine_kernel.hpp"

namespace refocal {

/// Combines an array with a smaller one of its type, or of its precision to `scale`, which has only the listed axes, in
/// that order. If the array holds `spectra`, the step counts those with a NaN or Inf.
std::shared_ptr<const Step> make_combine(std::string name, Combination combination, const ArraySpec& input,
                                         const std::vector<std::size_t>& operand_axes, bool spectra = false);

/// Describes an input that has only these axes of a step's domain.
std::vector<AxisUse> following(const std::vector<std::size_t>& axes);
/// Gives each element of a tile its offset in an input that has only these axes.
StridedIndex broadcast_index(const Shape& tile, const std::vector<std::size_t>& axes);

}  // namespace refocal
