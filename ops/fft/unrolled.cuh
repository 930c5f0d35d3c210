#pragma once

#include <type_traits>

namespace refocal::cuda {

/// Calls `visit` with 0 to kCount - 1, each as a type.
template <int kCount, class Visit>
__device__ void unrolled(const Visit& visit) {
  if constexpr (kCount > 0) {
    unrolled<kCount - 1>(visit);
    visit(std::integral_constant<int, kCount - 1>{});
  }
}

}  // namespace refocal::cuda
