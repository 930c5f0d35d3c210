#pragma once

#include "pipeline/graph_builder.hpp"

namespace refocal::clutter {

/// Adds the steps that give the lower triangle of each ensemble's Gram matrix, as (batch..., frames, frames) in double.
/// Pixels that have a NaN or Inf are left out.
ArrayId add_gram_matrices(ArrayId samples, std::size_t axis, GraphBuilder& builder);

}  // namespace refocal::clutter
