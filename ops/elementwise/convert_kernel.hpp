#pragma once

#include <cstddef>
#include <limits>

#include "engine/backends/columns.hpp"
#include "engine/core/dtype.hpp"
#include "ops/count.hpp"

namespace refocal {

/// Whether a finite double becomes Inf as a Real, or a 64-bit integer becomes another number.
template <class Real, class Stored>
REFOCAL_HD bool is_lost_as(Stored value) {
  const auto result = static_cast<Real>(value);
  if constexpr (std::is_integral_v<Stored>) {
    // The largest integer rounds up to a power of two, which cannot be converted back.
    constexpr auto kBeyond = static_cast<Real>(std::numeric_limits<Stored>::max());
    return result >= kBeyond || static_cast<Stored>(result) != value;
  } else {
    return std::isinf(result) && std::isfinite(value);
  }
}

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
