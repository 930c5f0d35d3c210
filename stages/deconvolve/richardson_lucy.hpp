#pragma once

#include "stages/deconvolve/psf.hpp"

namespace refocal {

/// Adds rounds of u = u H'(x / H u) / H'1 for real samples x of a working type, and returns u. Unless it is `circular`,
/// H is cut to their extent.
ArrayId add_richardson_lucy(GraphBuilder& builder, ArrayId samples, const Psf& psf, bool circular, Index rounds);

}  // namespace refocal
