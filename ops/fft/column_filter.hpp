#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// Whether make_column_filter takes this array.
bool suits_column_filter(const ArraySpec& array);

/// Computes IFFT(gains * FFT(x)) along the last axis but one, unscaled and in one trip through memory. Its second input
/// has the gains with the last two axes swapped, so that each column's are contiguous. It reports a NaN or Inf.
std::shared_ptr<const Step> make_column_filter(const ArraySpec& array);

}  // namespace refocal
