#pragma once

// A kernel is a struct, which nvcc and the host's compiler both see. Its members are the arguments, `kBounds` limits
// its blocks, and every thread runs its call operator:
//
//   template <class T>
//   struct Fill {
//     static constexpr cuda::LaunchBounds kBounds{256};
//     T* to;
//     T value;
//     REFOCAL_ON_GPU void operator()() const;
//   };
//
// A `.cu` file defines that operator and lists REFOCAL_KERNEL(Fill<float>). The host calls cuda::launch. No member may
// be a `long`, whose size differs between Linux and Windows.

#include "engine/core/index.hpp"

#ifdef __CUDACC__
#define REFOCAL_ON_GPU __device__ __forceinline__
#else
#define REFOCAL_ON_GPU
#endif

namespace refocal::cuda {

inline constexpr int kWarp = 32;

struct LaunchBounds {
  /// The most threads that a block will have.
  int threads = 0;
  /// The compiler leaves registers for so many blocks on a multiprocessor. With 0 it chooses.
  int resident_blocks = 0;
};

}  // namespace refocal::cuda
