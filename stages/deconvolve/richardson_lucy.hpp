#pragma once

#include "stages/deconvolve/psf.hpp"

namespace refocal {

/// Adds rounds of u = u H'(m x / H u) / H'm for real samples x of a working type, and returns u. The mask m is 1 where
/// x is finite, and else 0. Unless it is `circular`, H is cut to their extent.
ArrayId add_richardson_lucy(GraphBuilder& builder, ArrayId samples, const Psf& psf, bool circular, Index rounds);

}  // namespace refocal
