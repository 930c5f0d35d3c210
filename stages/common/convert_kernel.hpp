#pragma once

#include <cstddef>

#include "engine/core/dtype.hpp"
#include "engine/runtime/columns.hpp"

namespace refocal {

/// One row, with a column for each stored scalar.
template <class Real>
struct ConvertKernel {
  Scalar stored;
  bool adds_imaginary;
  const std::byte* from;
  Real* to;

  REFOCAL_HD void operator()(Index /*row*/, Columns columns) const {
    visit_scalar(stored, [&](auto sample) {
      const auto* const values = reinterpret_cast<const decltype(sample)*>(from);
      if (adds_imaginary) {
        for (const Index i : columns) reinterpret_cast<Complex<Real>*>(to)[i] = {static_cast<Real>(values[i]), 0};
      } else {
        for (const Index i : columns) to[i] = static_cast<Real>(values[i]);
      }
    });
  }
};

}  // namespace refocal
