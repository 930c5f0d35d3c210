#pragma once

#include <memory>
#include <span>

#include "engine/backends/fft.hpp"
#include "engine/core/executor.hpp"
#include "engine/core/recent_cache.hpp"

namespace refocal::cpu {

/// A plan for any number of transforms of one kind, precision and size. Several threads may run it at once.
class Fft : public Interface {
 public:
  virtual void run(const FftLayout& layout, const std::byte* from, std::byte* to, std::span<std::byte> work,
                   Executor& executor) const = 0;

  /// Computes IFFT(gains * FFT(x)) without scaling. The layout is a forward one along one axis, and the gains are
  /// (inner, size).
  virtual void filter(const FftLayout& layout, const std::byte* from, const std::byte* gains, std::byte* to,
                      std::span<std::byte> work, Executor& executor) const = 0;
};

/// The size in bytes of the widest vectors that this processor and this build have for transforms: 16, 32 or 64.
int widest_fft_vectors();

/// Plans the kind, precision and sizes of a layout.
std::shared_ptr<const Fft> make_fft(const FftLayout& layout, int vector_bytes);

class FftPlans {
 public:
  std::shared_ptr<const Fft> find(const FftLayout& layout);

 private:
  RecentCache<FftLayout, std::shared_ptr<const Fft>> recent_{32};
};

/// Plans and runs a transform on the calling thread. It is meant for a step's constants, as it is too slow for chunks.
void transform_now(const FftLayout& layout, const void* from, void* to);

}  // namespace refocal::cpu
