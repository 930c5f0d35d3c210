#pragma once

#include "engine/graph/step.hpp"

namespace refocal::clutter {

/// Makes the step from the lower triangles of Gram matrices (batch..., frames, frames) to the orthonormal eigenvectors
/// of their `count` largest eigenvalues, as (batch..., count, frames). A matrix that has overflowed gives NaN.
std::shared_ptr<const Step> make_leading_eigenvectors(const ArraySpec& matrices, Index count);

}  // namespace refocal::clutter
