#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/clutter/gram_kernels.hpp"

namespace refocal {
namespace clutter {
namespace {

/// A block is a square of threads with this side, and each thread keeps a square of sums.
constexpr int kThreadsAcross = 8;
constexpr int kSumsAcross = kGramTile / kThreadsAcross;
constexpr int kGramThreads = kThreadsAcross * kThreadsAcross;
constexpr int kPanelPixels = 16;

/// A few pixels of a tile's frames. They are converted as they are stored, since that is as slow as a product in
/// double. The spare column spreads the stores over the banks.
template <class T>
using Panel = std::array<std::array<InDouble<T>, kGramTile + 1>, kPanelPixels>;

/// A block takes a task. A thread's sums lie kThreadsAcross apart, so that neighbours read neighbouring words.
template <class T>
__global__ void __launch_bounds__(kGramThreads) sum_gram_tiles(const GramSlices<T> gram) {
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
      for (int round = 0; round < kGramTile * kPanelPixels / kGramThreads; ++round) {
        const int pixel = thread % kPanelPixels;
        const int line = (round * kGramThreads + thread) / kPanelPixels;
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

}  // namespace

template <class T>
void sum_slices_on_gpu(Stream& stream, const GramSlices<T>& gram) {
  sum_gram_tiles<<<cuda::grid_for(gram.tasks()), kGramThreads, 0, cuda::handle_of(stream)>>>(gram);
  REFOCAL_CUDA(cudaGetLastError());
}

template void sum_slices_on_gpu(Stream&, const GramSlices<float>&);
template void sum_slices_on_gpu(Stream&, const GramSlices<double>&);
template void sum_slices_on_gpu(Stream&, const GramSlices<Complex<float>>&);
template void sum_slices_on_gpu(Stream&, const GramSlices<Complex<double>>&);

}  // namespace clutter

REFOCAL_ROW_KERNEL(clutter::JoinSlicesKernel<double>);
REFOCAL_ROW_KERNEL(clutter::JoinSlicesKernel<Complex<double>>);

}  // namespace refocal
