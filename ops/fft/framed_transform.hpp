#pragma once

#include "engine/backends/fft.hpp"
#include "engine/graph/step.hpp"

namespace refocal {

/// Pads an axis with zeros at its end to `size`, transforms it without scaling, and keeps its first `outputs`.
std::shared_ptr<const Step> make_framed_transform(const ArraySpec& input, std::size_t axis, FftKind kind, Index size,
                                                  Index outputs);

/// Does the same along the last axis, of an input that may be real. It reports a NaN or Inf.
std::shared_ptr<const Step> make_framed_rows(std::string name, const ArraySpec& input, FftKind kind, Index size,
                                             Index outputs);

}  // namespace refocal
