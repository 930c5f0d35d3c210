#pragma once

#include "engine/backends/cuda/kernel.hpp"
#include "stages/focus/backproject/sum/stacks.hpp"

namespace refocal::backproject {

inline constexpr int kPackingThreads = 256;
inline constexpr int kStackThreads = 1 << kStackTileBits;
/// A GatherWarp sums so many frames.
inline constexpr int kGatheredFrames = kStackFrames / 2;

/// A warp looks through one of the tables (frames, traces, size).
struct FindPeaks {
  static constexpr cuda::LaunchBounds kBounds{kPackingThreads};
  const Complex<float>* tables = nullptr;
  Index frames = 0;
  int size = 0;
  Stacks stacks;
  REFOCAL_ON_GPU void operator()() const;
};

/// A block packs one trace of a stack, and each thread makes whole pieces.
template <StackMethod kMethod>
struct PackStacks {
  static constexpr cuda::LaunchBounds kBounds{kPackingThreads};
  const Complex<float>* tables = nullptr;
  Index frames = 0;
  int size = 0;
  Stacks stacks;
  REFOCAL_ON_GPU void operator()() const;
};

/// The ways in which a warp sums. The host needs only their names.
class GatherWarp;
template <int kPlanes, bool kAreParts>
class TensorWarp;

/// A block sums a tile in one group of frames. Each thread finds the echoes of one pixel in a batch of traces, and its
/// warp then adds those for all the frames.
template <class Warp, class Paths>
struct SumGroups {
  static constexpr cuda::LaunchBounds kBounds{kStackThreads,
                                              Warp::kWarpsPerMultiprocessor* cuda::kWarp / kStackThreads};
  Sum<float, Paths> call;
  Stacks stacks;
  Index first_group = 0;
  REFOCAL_ON_GPU void operator()() const;
};

}  // namespace refocal::backproject
