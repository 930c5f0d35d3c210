#pragma once

// Kernels that are compiled while Refocal runs, by NVRTC.

#include <memory>
#include <string>

#include "engine/backends/device.hpp"

namespace refocal::cuda {

struct KernelSource {
  /// What the compiler's messages call the text.
  std::string name;
  std::string text;
  /// Comes before the text, as the header "refocal.cuh".
  std::string prelude;
  /// An expression for the kernel's address.
  std::string entry;

  bool operator==(const KernelSource&) const = default;
};

struct KernelImage {
  /// Machine code, or PTX for a GPU that is newer than the compiler.
  std::string code;
  std::string symbol;
};

/// What to compile for when there is no GPU to ask.
inline constexpr int kCommonCapability = 80;

/// Needs no GPU, and remembers its last few results. Throws CompilerError, or RunError if NVRTC cannot be used.
std::shared_ptr<const KernelImage> compile(const KernelSource& source, int compute_capability);

class LoadedKernel : public Interface {
 public:
  /// Starts a thread for each of `items`, or fewer for very many. The kernel's one argument is copied.
  virtual void launch(Stream& stream, Index items, void* argument) const = 0;
};

/// Onto the current GPU.
std::unique_ptr<LoadedKernel> load(const KernelImage& image);

}  // namespace refocal::cuda
