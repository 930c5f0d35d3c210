// A kernel for the `cuda` stage: it replaces hot and dead pixels by the median of their 3 x 3 neighbourhood.

#include "refocal.cuh"

static_assert(!refocal::kComplex, "a median needs real data");

__global__ void despeckle(refocal::Chunk chunk) {
  for (const refocal::Point point : chunk) {
    refocal::Real sorted[9];
    for (int i = 0; i < 9; ++i) sorted[i] = point.in(i / 3 - 1, i % 3 - 1);
    for (int i = 0; i <= 4; ++i) {
      for (int j = i + 1; j < 9; ++j) {
        const refocal::Real smaller = fmin(sorted[i], sorted[j]);
        sorted[j] = fmax(sorted[i], sorted[j]);
        sorted[i] = smaller;
      }
    }
    const refocal::Real median = sorted[4];
    point.out() = fabs(point.in() - median) <= chunk.parameters.threshold ? point.in() : median;
  }
}
