#pragma once

// Many frames with one geometry share their delays. On a GPU their tables are therefore packed in stacks, with the
// frames innermost, so that the weights that a warp finds for a pixel serve a whole stack. Tables are read with five
// taps.

#include <span>

#include "ops/scratch.hpp"
#include "stages/focus/backproject/sum/sum.hpp"

namespace refocal::backproject {

enum class StackMethod : std::uint8_t {
  /// Tensor cores, on samples in half precision.
  half,
  /// Tensor cores, on samples that are the sum of two halves, and so have 22 bits.
  two_halves,
  /// Plain multiply-adds in single precision, for other cards and for pixels that lie many samples apart.
  gather
};

inline constexpr int kStackFrames = 32;
inline constexpr int kStackTileBits = 7;
/// A product on tensor cores takes a window of this many samples.
inline constexpr int kWindowSamples = 8;

/// Where a block of stacks lies in the scratch.
struct Stacks {
  StackMethod method{};
  Index count = 0;
  Index traces = 0;
  /// A table's length in a stack. Zeros after its own samples let a window run past its end.
  Index samples = 0;
  /// The bits of each frame's largest finite part, from which its scale follows.
  std::uint32_t* peaks = nullptr;
  /// For each stack and trace, a bit for each frame that has a NaN or Inf there. Those are packed as 0.
  std::uint32_t* spoilt = nullptr;
  std::byte* packed = nullptr;

  static Stacks of(StackMethod way, Index frames, Index trace_count, Index table_size) {
    return {way, ceil_div(frames, kStackFrames), trace_count, round_up(table_size, kWindowSamples) + kWindowSamples};
  }

  [[nodiscard]] Index notes() const { return count * (kStackFrames + traces); }
  [[nodiscard]] REFOCAL_HD Index planes() const { return method == StackMethod::half ? count : 2 * count; }
  [[nodiscard]] Index packed_bytes() const { return planes() * traces * samples * kStackFrames * 4; }
  [[nodiscard]] Index bytes() const { return carved_bytes(notes() * 4) + carved_bytes(packed_bytes()); }

  void place_in(std::span<std::byte>& scratch) {
    peaks = carve<std::uint32_t>(scratch, notes());
    spoilt = peaks + count * kStackFrames;
    packed = carve(scratch, packed_bytes());
  }
};

/// Whether the code that this build has for the current GPU uses its tensor cores.
bool has_tensor_kernels();

/// Packs tables (frames, traces, size).
void pack_stacks(Stream& stream, const Complex<float>* tables, Index frames, Index size, const Stacks& stacks);

/// It is compiled for StraightPaths<float> and for both kinds of TabulatedPaths.
template <class Paths>
void sum_stacks(Stream& stream, const Sum<float, Paths>& call, const Stacks& stacks);

}  // namespace refocal::backproject
