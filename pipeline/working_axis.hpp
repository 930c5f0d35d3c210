#pragma once

// The axis along which a stage for traces works. It is the last, but in MATLAB the first dimension that is not 1 long.

#include "pipeline/stage.hpp"

namespace refocal {

/// As as_axes, but "auto" is the last axis whose length is not 1.
std::vector<std::size_t> as_axes_of(const Value& value, const Shape& shape);

/// The option `axis`, for a stage that is written for the last axis.
Option axis_option();

/// The one axis that this option names. It must not be colour.
std::size_t working_axis_of(const Variable& input, const Options& options, GraphBuilder& builder);

/// Lowers such a stage. Another axis than the last is moved there, and back.
StageResult lower_along_axis(LowerFunction lower, const Variable& input, const Options& options, GraphBuilder& builder);

template <LowerFunction Lower>
StageResult along_axis(const Variable& input, const Options& options, GraphBuilder& builder) {
  return lower_along_axis(Lower, input, options, builder);
}

}  // namespace refocal
