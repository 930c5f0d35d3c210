#pragma once

#include <memory>

#include "engine/backends/fft.hpp"
#include "engine/core/executor.hpp"

namespace refocal::cpu {

/// The lines along the middle axis of a dense array of shape (outer, size, inner), numbered with `inner` fastest.
struct FftLines {
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
  Index inner = 1;
  /// If there are gains, the lines are filtered as by Fft::filter.
  const std::byte* gains = nullptr;
};

/// A plan for lines of one kind, precision and size, which it transforms in groups. The size alone chooses the
/// algorithm, so a line's result does not depend on its position, its neighbours or the size of its chunk.
class LineFft : public Interface {
 public:
  /// How many lines to transform at once, if a thread may have this much scratch memory.
  [[nodiscard]] virtual Index group_size(Index inner, Index available_bytes) const = 0;
  [[nodiscard]] virtual Index scratch_bytes(Index inner, Index group_size) const = 0;

  /// Transforms one group. `scratch` is aligned to a cache line.
  virtual void run(const FftLines& lines, Index first, Index count, std::byte* scratch) const = 0;
};

/// Makes a plan that uses vectors of this size, which the processor must have: 16 bytes, 32 (AVX2) or 64 (AVX-512).
template <int kVectorBytes>
std::unique_ptr<const LineFft> make_line_fft(FftKind kind, Scalar precision, Index size);

}  // namespace refocal::cpu
