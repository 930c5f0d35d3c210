#include "engine/fusion/fft_shape.hpp"

#include <algorithm>

#include "engine/backends/fft.hpp"

namespace refocal {
namespace {

constexpr Index kMinSize = 16;
constexpr Index kMinBlockThreads = 128;
constexpr Index kMaxBlockThreads = 1024;
/// A butterfly's samples and twiddles must fit in a thread's registers.
constexpr Index kMaxButterflyBytes = 160;
/// A block reads columns in pieces of a whole cache line if they are short, and never of less than a memory sector.
constexpr Index kWidestPieceBytes = 128;
constexpr Index kWidePieceBytes = 64;
constexpr Index kSectorBytes = 32;
/// The driver takes this much shared memory for each block.
constexpr Index kReservedSharedBytes = kKiB;

/// Splits a size into so many factors, as evenly as it can and from the largest down. It returns none if one would
/// exceed `max_radix`.
std::vector<Index> factors_of(Index size, Index count, Index max_radix) {
  if (count == 1) return size <= max_radix && size > 1 ? std::vector{size} : std::vector<Index>{};
  for (Index radix = 2; radix <= max_radix; ++radix) {
    if (size % radix != 0) continue;
    std::vector<Index> factors = factors_of(size / radix, count - 1, radix);
    if (factors.empty()) continue;
    factors.insert(factors.begin(), radix);
    return factors;
  }
  return {};
}

/// How many threads a multiprocessor's 64 Ki registers hold. A filter needs about four for each word of a butterfly.
Index resident_threads(Index butterfly_bytes) {
  constexpr Index kRegisters = 64 * kKiB;
  return kRegisters / std::max<Index>(64, round_up(butterfly_bytes / 2, 8));
}

}  // namespace

std::optional<FftShape> FftShape::choose(const Term::Transform& transform, LineOrder order, const GpuTraits& gpu) {
  const Index size = transform.size;
  const Index sample_bytes = DType{transform.precision, true}.bytes();
  if (size < kMinSize || size * sample_bytes > gpu.shared_bytes_per_block || smooth_size(size) != size)
    return std::nullopt;
  FftShape shape;
  for (Index passes = 2; shape.radices.empty(); ++passes)
    shape.radices = factors_of(size, passes, kMaxButterflyBytes / sample_bytes);
  const Index butterflies = size / shape.radices.front();
  const Index line_bytes = shape.radices.front() * (butterflies | 1) * sample_bytes;
  const auto blocks_that_fit = [&] {
    return gpu.shared_bytes_per_multiprocessor / (shape.lines * line_bytes + kReservedSharedBytes);
  };

  shape.lines = std::max<Index>(kMinBlockThreads / butterflies, 1);
  if (order != LineOrder::contiguous) {
    shape.lines = round_up(shape.lines, kWidestPieceBytes / sample_bytes);
    if (blocks_that_fit() < 3) shape.lines = kWidePieceBytes / sample_bytes;
    // What narrower pieces lose on the array, they gain on a transposed operand.
    if (shape.lines * line_bytes > gpu.shared_bytes_per_block || (order == LineOrder::mixed && blocks_that_fit() < 2))
      shape.lines = kSectorBytes / sample_bytes;
  }
  shape.shared_bytes = shape.lines * line_bytes;
  if (shape.shared_bytes > gpu.shared_bytes_per_block) return std::nullopt;

  // While one block waits for memory another should compute, even if threads must then take several butterflies.
  const Index threads = resident_threads(shape.radices.front() * sample_bytes);
  const Index blocks =
      std::max<Index>(std::min(blocks_that_fit(), std::max<Index>(threads / (shape.lines * butterflies), 2)), 1);
  const Index max_per_line = std::min(threads / blocks, kMaxBlockThreads) / shape.lines;
  shape.threads_per_line = ceil_div(butterflies, ceil_div(butterflies, max_per_line));
  // Registers are given out by whole warps, to each quarter of a multiprocessor.
  const Index warps = ceil_div(shape.lines * shape.threads_per_line, 32);
  shape.resident_blocks = std::clamp<Index>(round_up(threads / 32, 4) / warps, 1, blocks);
  return shape;
}

}  // namespace refocal
