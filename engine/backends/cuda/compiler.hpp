#pragma once

// Compiles and loads kernels at run time, through NVRTC.

#include <memory>
#include <string>

#include "engine/backends/device.hpp"

namespace refocal::cuda {

struct KernelSource {
  /// The file name that the compiler's messages show.
  std::string name;
  std::string text;
  /// This is included before the text, as the header "refocal.cuh".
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

/// The compute capability to compile for when there is no GPU to ask.
inline constexpr int kCommonCapability = 80;

/// Compiling needs no GPU, and remembers its last few results. Throws CompilerError, or RunError if NVRTC cannot be
/// used.
std::shared_ptr<const KernelImage> compile(const KernelSource& source, int compute_capability);

class LoadedKernel : public Interface {
 public:
  /// Starts a thread for each of `items`, or fewer for very many. The kernel's one argument is copied.
  virtual void launch(Stream& stream, Index items, void* argument) const = 0;
};

/// Loads a kernel onto the current GPU.
std::unique_ptr<LoadedKernel> load(const KernelImage& image);

}  // namespace refocal::cuda
