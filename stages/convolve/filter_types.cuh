#pragma once

#include "engine/backends/cuda/kernel.cuh"
#include "engine/core/complex.hpp"

/// Compiles Kernel<In, Tap> for real and complex samples and taps of one precision.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a template and a type.
#define REFOCAL_FILTER_KERNELS(Kernel, Real)   \
  REFOCAL_KERNEL(Kernel<Real, Real>);          \
  REFOCAL_KERNEL(Kernel<Real, Complex<Real>>); \
  REFOCAL_KERNEL(Kernel<Complex<Real>, Real>); \
  REFOCAL_KERNEL(Kernel<Complex<Real>, Complex<Real>>)
// NOLINTEND(bugprone-macro-parentheses)
