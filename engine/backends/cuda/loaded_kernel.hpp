#pragma once

#include <array>
#include <memory>

#include "engine/backends/cuda/compiler.hpp"
#include "engine/backends/device.hpp"

namespace refocal::cuda {

/// A kernel that was compiled at run time, on one GPU.
class LoadedKernel : public Interface {
 public:
  struct Grid {
    /// The blocks along x, y and z.
    std::array<Index, 3> blocks{};
    Index threads = 0;
    Index shared_bytes = 0;
  };

  /// The kernel's one argument is copied.
  virtual void launch(Stream& stream, const Grid& grid, void* argument) const = 0;

  /// A grid with a thread for each of `items`, or fewer for very many.
  [[nodiscard]] virtual Grid grid_over(Index items) const = 0;
};

/// Loads a kernel onto the current GPU, unless it is there already.
std::shared_ptr<const LoadedKernel> load(const std::shared_ptr<const KernelImage>& image);

}  // namespace refocal::cuda
