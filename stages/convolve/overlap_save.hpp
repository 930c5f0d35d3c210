#pragma once

#include "stages/convolve/filter.hpp"

namespace refocal {

/// Multiplies the spectra of overlapping blocks. Outputs for which a block's rounding error may be too much are summed
/// tap by tap if they are few, and else the block is done again.
std::shared_ptr<const Step> make_overlap_save(Filter filter);

double overlap_save_cost(const Filter& filter);

/// Enqueues a launch for each of up to cuda::kFiltersAtOnce filters of a bank, so that the samples are transformed
/// once. It returns false if these operations cannot share that work.
bool try_overlap_save_together(Stream& stream, std::span<const std::unique_ptr<Operation>> operations,
                               std::span<const Launch> launches);

}  // namespace refocal
