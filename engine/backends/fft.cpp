#include "engine/backends/fft.hpp"

#include <algorithm>
#include <bit>

#include "engine/core/buffer.hpp"

namespace refocal {

Shape FftLayout::spectrum_sizes() const {
  Shape bins = sizes;
  if (is_real()) bins.back() = bins.back() / 2 + 1;
  return bins;
}

Index FftLayout::work_bytes() const {
  // cuFFT documents one to eight times the data; it takes the most for sizes with a large prime factor.
  const bool smooth = std::ranges::all_of(sizes, [](Index size) { return smooth_size(size) == size; });
  const Index one = element_count(sizes) * complex_bytes();
  const Index all = outer * element_count(spectrum_sizes()) * inner * complex_bytes();
  // The CPU transforms a long line from one aligned buffer into another.
  const Index two_lines = 2 * round_up(std::ranges::max(sizes) * complex_bytes(), kBufferAlignment);
  return std::max({all, smooth ? one : 8 * one, two_lines});
}

Index smooth_size(Index size) {
  auto best = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(size)));
  for (Index sevens = 1; sevens < best; sevens *= 7) {
    for (Index fives = sevens; fives < best; fives *= 5) {
      for (Index threes = fives; threes < best; threes *= 3) {
        Index candidate = threes;
        while (candidate < size) candidate *= 2;
        best = std::min(best, candidate);
      }
    }
  }
  return best;
}

}  // namespace refocal
