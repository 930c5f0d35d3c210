#pragma once

#include <cuda.h>

#include <memory>
#include <span>

#include "engine/backends/fft.hpp"
#include "engine/core/recent_cache.hpp"

namespace refocal::cuda {

/// One device's cuFFT plans. They own no work area, so all streams can share them. The first plan loads cuFFT.
class FftPlans {
 public:
  void reserve(const FftLayout& layout);
  void enqueue(CUstream stream, const FftLayout& layout, const std::byte* from, std::byte* to,
               std::span<std::byte> work);

 private:
  class Plan;

  /// A plan for the largest batch, up to `wanted`, whose work area fits.
  const Plan& fitting_plan(const FftLayout& layout, Index wanted, Index work_bytes);

  RecentCache<std::pair<FftLayout, Index>, std::shared_ptr<const Plan>> recent_{64};
};

}  // namespace refocal::cuda
