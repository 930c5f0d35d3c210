#pragma once

#include <cstddef>

#include "engine/backends/columns.hpp"
#include "engine/core/dtype.hpp"
#include "ops/count.hpp"
#include "ops/elementwise/cast_math.hpp"

namespace refocal {

/// Converts to an integer type or to float16. It runs as one row, with a column for each scalar.
template <class From>
struct CastKernel {
  Scalar wanted;
  const From* from;
  std::byte* to;
  /// Counts the values that saturate, or that are finite and become Inf.
  Count* out_of_range;
  /// Counts the NaNs that become 0.
  Count* zeroed;

  REFOCAL_HD void operator()(Index /*row*/, Columns columns) const {
    visit_scalar(wanted, [&](auto sample) {
      using To = decltype(sample);
      if constexpr (std::is_integral_v<To> || std::is_same_v<To, Half>) {
        To* const results = reinterpret_cast<To*>(to);
        // A thread's share of a row is short, and narrow counts vectorise better.
        std::uint32_t beyond = 0;
        std::uint32_t nans = 0;
        for (const Index i : columns) results[i] = cast_counting<To>(from[i], beyond, nans);
        if (beyond > 0) add_atomically(*out_of_range, beyond);
        if (nans > 0) add_atomically(*zeroed, nans);
      }
    });
  }
};

}  // namespace refocal
