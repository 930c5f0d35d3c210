#pragma once

#include <cstddef>

#include "engine/backends/columns.hpp"
#include "engine/core/dtype.hpp"
#include "ops/count.hpp"
#include "ops/elementwise/convert_math.hpp"

namespace refocal {

/// Converts stored scalars to Real. It runs as one row, with a column for each scalar.
template <class Real>
struct ConvertKernel {
  Scalar stored{};
  bool adds_imaginary = false;
  const std::byte* from = nullptr;
  Real* to = nullptr;
  /// Counts the values that are lost, unless it is null.
  Count* lost = nullptr;

  REFOCAL_HD void operator()(Index /*row*/, Columns columns) const {
    visit_scalar(stored, [&](auto sample) {
      const auto* const values = reinterpret_cast<const decltype(sample)*>(from);
      const auto convert = [&](const auto& visit) {
        if (adds_imaginary) {
          columns.fill(reinterpret_cast<Complex<Real>*>(to),
                       [&](Index i) { return Complex<Real>{visit(values[i]), 0}; });
        } else {
          columns.fill(to, [&](Index i) { return visit(values[i]); });
        }
      };
      if constexpr (sizeof(decltype(sample)) == sizeof(double)) {
        if (lost != nullptr) {
          // A thread's share of a row is short, and a narrow count vectorises better.
          std::uint32_t count = 0;
          convert([&](auto value) {
            count += is_lost_as<Real>(value) ? 1 : 0;
            return static_cast<Real>(value);
          });
          if (count > 0) add_atomically(*lost, count);
          return;
        }
      }
      convert([](auto value) { return static_cast<Real>(value); });
    });
  }
};

}  // namespace refocal
