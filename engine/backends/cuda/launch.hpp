#pragma once

// Launches the kernels that were compiled with Refocal. kernel.hpp says how to write one.

#include <type_traits>

#include "engine/backends/cuda/compiled_kernel.hpp"
#include "engine/backends/cuda/kernel.hpp"
#include "engine/core/gpu_traits.hpp"

namespace refocal {

class Stream;

namespace cuda {

struct Grid {
  Index blocks = 0;
  int threads = 0;
  int shared_bytes = 0;
  /// Whether all blocks run at once, so that they can wait for each other.
  bool cooperates = false;
};

inline constexpr Index kMaxGridBlocks = Index{1} << 30;

/// The blocks for a kernel that loops over its tiles, so that no array axis meets a limit of the grid.
inline Index grid_for(Index tiles) { return tiles < kMaxGridBlocks ? tiles : kMaxGridBlocks; }

const GpuTraits& traits_of(refocal::Stream& stream);

/// The compute capability for which the code that runs on the current GPU was compiled. It may be older than the GPU.
int compiled_capability();

/// Enqueues the zeroing of a GPU's memory.
void clear(refocal::Stream& stream, void* memory, Index bytes);

/// Loads the kernel if this is its first launch. The argument is copied.
void launch_compiled(refocal::Stream& stream, const Grid& grid, const CompiledKernel& kernel, const void* argument);

/// A type as nvcc names it on Linux, where a 64-bit integer is a `long`. On Windows it is a `long long`.
template <class T>
struct NameForNvcc : std::type_identity<T> {};
template <>
struct NameForNvcc<long long> : std::type_identity<long> {};
template <>
struct NameForNvcc<unsigned long long> : std::type_identity<unsigned long> {};
template <template <class...> class Template, class... Arguments>
struct NameForNvcc<Template<Arguments...>> : std::type_identity<Template<typename NameForNvcc<Arguments>::type...>> {};

/// The build defines this for each kernel that a `.cu` file lists, with the size that nvcc gives it. So the linker
/// misses it if a kernel is not listed, or if the host's compiler gives it another size.
template <class Kernel, int kBytes>
extern const CompiledKernel kListedKernel;

template <class Kernel>
const CompiledKernel& compiled() {
  return kListedKernel<typename NameForNvcc<Kernel>::type, sizeof(Kernel)>;
}

/// Enqueues a kernel, which is copied.
template <class Kernel>
void launch(refocal::Stream& stream, const Grid& grid, const Kernel& kernel) {
  static_assert(std::is_trivially_copyable_v<Kernel>);
  launch_compiled(stream, grid, compiled<Kernel>(), &kernel);
}

}  // namespace cuda
}  // namespace refocal
