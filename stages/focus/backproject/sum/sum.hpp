#pragma once

#include "stages/focus/backproject/sum/straight_paths.hpp"
#include "stages/focus/backproject/sum/tabulated_paths.hpp"

namespace refocal {

class Executor;
class Stream;

namespace backproject {

/// The arguments of one launch, which sums some traces of some frames into a chunk's pixels:
///   image(p) = sum over the traces of gain(p) value(path(p))
/// lookup.hpp gives the value of a path. A trace adds nothing to pixels outside its record or its apertures.
template <class Real, class Paths>
struct Sum {
  Paths paths;
  Tiling tiling;
  Lookup lookup{};
  Rates<typename Paths::Length> rates;
  /// Brings an index into a table that repeats.
  std::uint32_t mask = 0;
  Index trace_count = 0;
  Index frames = 0;
  /// The tables have the shape (frames, traces, samples).
  const Complex<Real>* tables = nullptr;
  Complex<Real>* images = nullptr;
  /// From one frame's image to the next.
  Index frame_stride = 0;
  /// Whether the images hold the sums of earlier traces.
  bool adds = false;

  REFOCAL_HD void store(Index frame, Index pixel, Complex<Real> sum) const {
    Complex<Real>& value = images[frame * frame_stride + pixel];
    value = adds ? value + sum : sum;
  }
};

/// With linear interpolation, a tile has 2^kLinearTileBits pixels, and this many frames share each delay.
inline constexpr int kLinearTileBits = 10;
inline constexpr int kFramesAtOnce = 4;

/// Calls a macro with each Real and Paths for which the sum by linear interpolation is compiled.
#define REFOCAL_FOR_EACH_SUM(apply)     \
  apply(float, StraightPaths<float>);   \
  apply(float, StraightPaths<double>);  \
  apply(double, StraightPaths<double>); \
  apply(float, TabulatedPaths<float>);  \
  apply(float, TabulatedPaths<double>); \
  apply(double, TabulatedPaths<double>)

template <class Real, class Paths>
void sum_on_cpu(Executor& executor, const Sum<Real, Paths>& call);

}  // namespace backproject
}  // namespace refocal
