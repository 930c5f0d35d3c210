#pragma once

#include "engine/graph/step.hpp"

namespace refocal::clutter {

/// Makes the step that subtracts from each pixel its projection on orthonormal vectors along `axis`. Those are its
/// second input, of the first one's type: (batch..., vectors, frames), or (vectors, frames) for the whole batch.
std::shared_ptr<const Step> make_subtract_projection(const ArraySpec& input, std::size_t axis, const ArraySpec& basis);

}  // namespace refocal::clutter
