#pragma once

#include <algorithm>
#include <array>

#include "ops/in_precision.hpp"
#include "stages/clutter/ensembles.hpp"

namespace refocal {

class Stream;

namespace clutter {

/// The two products that take the span of orthonormal vectors u off each pixel:
///   analysis:   c[k, p] = sum over n of conj(u[k, n]) x[n, p]
///   synthesis:  y[n, p] = x[n, p] - sum over k of u[k, n] c[k, p]
enum class Phase : std::uint8_t { analysis, synthesis };

template <class T>
struct Projection {
  Ensembles shape;
  Index vectors;
  const T* basis;
  /// From one ensemble's vectors to the next one's. It is 0 if they share them.
  Index basis_pitch;
  const T* samples;
  T* coefficients;
  T* to;

  template <Phase kPhase>
  [[nodiscard]] REFOCAL_HD Index rows() const {
    return kPhase == Phase::analysis ? vectors : shape.frames;
  }

  /// Computes a tile of c or y, whose rows but not whose pixels may run past the end.
  template <Phase kPhase, int kRows, int kPixels>
  REFOCAL_HD void compute(Index ensemble, Index top, Index left) const {
    const auto totals = multiply<kPhase, kRows, kPixels>(ensemble, top, left);
    for (int i = 0; i < kRows; ++i) {
      const Index first = (ensemble * rows<kPhase>() + top + i) * shape.pixels + left;
      for (int p = 0; p < kPixels && top + i < rows<kPhase>(); ++p) {
        if constexpr (kPhase == Phase::analysis) {
          coefficients[first + p] = in_precision<RealOf<T>>(totals[i][p]);
        } else {
          to[first + p] = samples[first + p] - in_precision<RealOf<T>>(totals[i][p]);
        }
      }
    }
  }

 private:
  /// Most GPUs are slow in double, but a long sum in single would round the tissue by as much as the flow. So runs of
  /// this many terms are summed in the working precision, and those sums in double.
  static constexpr Index kRun = 16;

  template <Phase kPhase, int kRows, int kPixels>
  [[nodiscard]] REFOCAL_HD auto multiply(Index ensemble, Index top, Index left) const {
    constexpr bool kIsAnalysis = kPhase == Phase::analysis;
    const Index terms = kIsAnalysis ? shape.frames : vectors;
    const T* const from = (kIsAnalysis ? samples : coefficients) + ensemble * terms * shape.pixels + left;
    const T* const u = basis + ensemble * basis_pitch;
    std::array<std::array<InDouble<T>, kPixels>, kRows> totals{};
    for (Index first = 0; first < terms; first += kRun) {
      std::array<std::array<T, kPixels>, kRows> sums{};
      for (Index term = first; term < std::min(first + kRun, terms); ++term) {
        for (int i = 0; i < kRows; ++i) {
          const Index row = std::min(top + i, rows<kPhase>() - 1);
          const T weight = kIsAnalysis ? conjugate_of(u[row * shape.frames + term]) : u[term * shape.frames + row];
          for (int p = 0; p < kPixels; ++p) add_product(sums[i][p], weight, from[term * shape.pixels + p]);
        }
      }
      for (int i = 0; i < kRows; ++i) {
        for (int p = 0; p < kPixels; ++p) totals[i][p] = totals[i][p] + in_precision<double>(sums[i][p]);
      }
    }
    return totals;
  }
};

}  // namespace clutter
}  // namespace refocal
