#pragma once

#include "engine/backends/cuda/launch.hpp"
#include "stages/clutter/gram_kernels.hpp"

namespace refocal::clutter {

/// A block takes a task. It is a square of threads, and each thread keeps a square of sums.
template <class T>
struct SumGramTiles {
  static constexpr int kThreadsAcross = 8;
  static constexpr cuda::LaunchBounds kBounds{kThreadsAcross * kThreadsAcross};
  GramSlices<T> gram;
  REFOCAL_ON_GPU void operator()() const;
};

template <class T>
void sum_slices_on_gpu(Stream& stream, const GramSlices<T>& gram) {
  cuda::launch(stream, {cuda::grid_for(gram.tasks()), SumGramTiles<T>::kBounds.threads}, SumGramTiles<T>{gram});
}

}  // namespace refocal::clutter
