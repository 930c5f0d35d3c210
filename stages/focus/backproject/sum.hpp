#pragma once

#include "engine/core/complex.hpp"
#include "stages/focus/backproject/tile_delays.hpp"
#include "stages/focus/backproject/tiling.hpp"

namespace refocal {

class Executor;
class Stream;

namespace backproject {

/// The arguments of one launch, which sums some traces of some frames into a chunk's pixels.
template <class Real, class Length>
struct Sum {
  Lookup lookup{};
  Pixels pixels;
  const Trace* traces = nullptr;
  Index trace_count = 0;
  Index frames = 0;
  /// The tables have the shape (frames, traces, samples).
  const Complex<Real>* tables;
  Complex<Real>* images;
  /// Whether the images hold the sums of earlier traces.
  bool adds = false;
  /// These are the lookup's factors in the type Length. Where source and receiver coincide, only one leg is computed,
  /// so they are doubled.
  Length samples_per_metre;
  Length cycles_per_metre;
  Length twice_f_number;
  Length twice_tx_f_number;
  /// An element nearer than this to a tile's middle may all but touch a pixel.
  Length touching;
  std::uint32_t mask{};
};

/// This many frames share the work of finding each delay, where there are enough.
inline constexpr int kFramesAtOnce = 4;
/// On a GPU, a stack of twice as many frames shares that work, with one pixel for each thread.
inline constexpr int kFramesPerStack = 2 * kFramesAtOnce;

/// These are instantiated for (float, float), (float, double) and (double, double).
template <class Real, class Length>
void sum_on_cpu(Executor& executor, const Sum<Real, Length>& call);
template <class Real, class Length>
void sum_on_gpu(Stream& stream, const Sum<Real, Length>& call);

}  // namespace backproject
}  // namespace refocal
