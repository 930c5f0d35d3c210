#pragma once

// Compiles kernels at run time, through NVRTC.

#include <memory>
#include <string>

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

/// Compiles a source that includes nothing, and whose kernel is `extern "C"` and named fused. The result is kept in the
/// user's cache folder too. Threads may compile at once.
std::shared_ptr<const KernelImage> compile_generated(const std::string& source, int compute_capability);

/// Whether NVRTC is there, and works for such a GPU.
bool can_compile(int compute_capability);

}  // namespace refocal::cuda
