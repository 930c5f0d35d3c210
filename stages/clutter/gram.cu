#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/clutter/gram_cuda.hpp"

namespace refocal {
namespace clutter {
namespace {

constexpr int kPanelPixels = 16;

/// A few pixels of a tile's frames. They are converted as they are stored, since that is as slow as a product in
/// double. The spare column spreads the stores over the banks.
template <class T>
using Panel = std::array<std::array<InDouble<T>, kGramTile + 1>, kPanelPixels>;

}  // namespace

/// A thread's sums lie kThreadsAcross apart, so that neighbours read neighbouring words.
template <class T>
REFOCAL_ON_GPU void SumGramTiles<T>::operator()() const {
  constexpr int kSumsAcross = kGramTile / kThreadsAcross;
  constexpr int kThreads = kBounds.threads;
  __shared__ Panel<T> rows;
  __shared__ Panel<T> columns;
  const int thread = static_cast<int>(threadIdx.x);
  const int down = thread / kThreadsAcross;
  const int along = thread % kThreadsAcross;
  for (Index number = blockIdx.x; number < gram.tasks(); number += gridDim.x) {
    const GramTask task = gram.task(number);
    std::array<std::array<InDouble<T>, kSumsAcross>, kSumsAcross> sums{};
    for (Index first = task.first_pixel; first < task.end_pixel; first += kPanelPixels) {
#pragma unroll
      for (int round = 0; round < kGramTile * kPanelPixels / kThreads; ++round) {
        const int pixel = thread % kPanelPixels;
        const int line = (round * kThreads + thread) / kPanelPixels;
        rows[pixel][line] = gram.sample(task, task.top + line, first + pixel);
        columns[pixel][line] = conjugate_of(gram.sample(task, task.left + line, first + pixel));
      }
      __syncthreads();
#pragma unroll 2
      for (int pixel = 0; pixel < kPanelPixels; ++pixel) {
#pragma unroll
        for (int i = 0; i < kSumsAcross; ++i) {
#pragma unroll
          for (int j = 0; j < kSumsAcross; ++j)
            add_product(sums[i][j], rows[pixel][down + i * kThreadsAcross], columns[pixel][along + j * kThreadsAcross]);
        }
      }
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < kSumsAcross; ++i) {
#pragma unroll
      for (int j = 0; j < kSumsAcross; ++j)
        gram.store(task, down + i * kThreadsAcross, along + j * kThreadsAcross, sums[i][j]);
    }
  }
}

}  // namespace clutter

REFOCAL_KERNEL(clutter::SumGramTiles<float>);
REFOCAL_KERNEL(clutter::SumGramTiles<double>);
REFOCAL_KERNEL(clutter::SumGramTiles<Complex<float>>);
REFOCAL_KERNEL(clutter::SumGramTiles<Complex<double>>);
REFOCAL_ROW_KERNEL(clutter::JoinSlicesKernel<double>);
REFOCAL_ROW_KERNEL(clutter::JoinSlicesKernel<Complex<double>>);

}  // namespace refocal
