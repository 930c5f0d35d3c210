#pragma once

// The kernels of resampling that beat a row kernel. decimation.cuh and shared_weights.cuh define them.

#include "engine/backends/cuda/kernel.hpp"
#include "stages/resample/sums.hpp"

namespace refocal::cuda {

inline constexpr int kDecimationThreads = 128;

/// A run is the consecutive outputs of which a thread holds sums.
template <class Sample>
inline constexpr int kRunLength = 128 / sizeof(Summed<Sample>);

/// Each run has 2^lane_bits threads, which share its phases.
template <class Sample>
struct DecimateRuns {
  static constexpr LaunchBounds kBounds{kDecimationThreads, sizeof(Sample) <= 4 ? 4 : 2};
  ResamplingSums<Sample> sums;
  int lane_bits = 0;
  Index runs_per_line = 0;
  REFOCAL_ON_GPU void operator()() const;
};

/// A thread's outputs, and the window of samples that they share.
struct SharedWindow {
  static constexpr int kOutputs = 4;
  static constexpr int kWindow = 28;
  /// The first output uses so much of the window, and each further one a sample more.
  static constexpr int kFirstWidth = 24;
  /// Windows start at a multiple of this, so that they are read in the widest loads.
  static constexpr int kQuad = 4;
  /// A warp takes so many real lines at once, to keep enough loads in flight.
  static constexpr Index kMinLines = 8;
};

/// So many blocks leave a thread all the registers that it can have.
inline constexpr int kResidentWarps = 8;

/// A block is one warp, which takes a tile of outputs in one slab of the lines.
template <class Sample>
struct SumWithSharedWeights {
  static constexpr LaunchBounds kBounds{kWarp, kResidentWarps};
  ResamplingSums<Sample> sums;
  Index tiles = 0;
  Index slabs = 0;
  REFOCAL_ON_GPU void operator()() const;
};

}  // namespace refocal::cuda
