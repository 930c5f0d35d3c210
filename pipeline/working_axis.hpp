#pragma once

// The axis along which a stage for traces works. It is the last, but in MATLAB the first dimension that is not 1 long.

#include "pipeline/stage.hpp"

namespace refocal {

/// As as_axes, but "auto" is the last axis whose length is not 1.
std::vector<std::size_t> as_axes_of(const Value& value, const Shape& shape);

/// The option `axis`, for a stage that is written for the last axis.
Option axis_option();

/// Lowers such a stage. Another axis than the last is moved there, and back.
void lower_along_axis(decltype(StageType::lower) lower, const Options& options, ArrayLoader& loader,
                      GraphBuilder& builder);

template <auto Lower>
void along_axis(const Options& options, ArrayLoader& loader, GraphBuilder& builder) {
  lower_along_axis(Lower, options, loader, builder);
}

}  // namespace refocal
