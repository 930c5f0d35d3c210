#include <cstring>

#include "engine/backends/cpu/stream.hpp"
#include "engine/backends/cpu/vectorised.hpp"
#include "stages/clutter/gram_kernels.hpp"

namespace refocal::clutter {
namespace {

/// A task on the CPU. It multiplies panels of doubles, as x conj(y) = re(x) conj(y) + im(x) i conj(y), so that its
/// inner loop is the same for real and complex samples and has no shuffles.
template <class T, int kVectorBytes>
class PanelSums {
 public:
  void run(const GramSlices<T>& gram, const GramTask& task) {
    const Index rows = std::min<Index>(kGramTile, gram.shape.frames - task.top);
    for (Index first = task.first_pixel; first < task.end_pixel; first += kPixels) {
      for (Index i = 0; i < rows; ++i) load(gram, task, i, first);
      // A tile on the diagonal has as many columns as rows, and any other has all.
      for (Index j = rows; task.left < task.top && j < kGramTile; ++j) load(gram, task, j, first);
      for (Index top = 0; top < rows; top += kRows) {
        for (Index left = 0; left < kParts * kGramTile; left += kVectors * kLanes) add_block(top, left);
      }
    }
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < kGramTile; ++j) gram.store(task, i, j, sum_at(i, j));
    }
  }

 private:
  static constexpr Index kParts = kIsComplex<T> ? 2 : 1;
  static constexpr Index kPixels = 32;
  static constexpr Index kLanes = kVectorBytes / sizeof(double);
  /// A block of this many rows and vectors of sums stays in the registers.
  static constexpr Index kRows = 4;
  static constexpr Index kVectors = 2;
  using Vector [[gnu::vector_size(kVectorBytes)]] = double;

  void load(const GramSlices<T>& gram, const GramTask& task, Index line, Index first) {
    for (Index p = 0; p < kPixels; ++p) {
      const InDouble<T> x = gram.sample(task, task.top + line, first + p);
      const InDouble<T> y = gram.sample(task, task.left + line, first + p);
      if constexpr (kIsComplex<T>) {
        left_[line][2 * p] = x.re;
        left_[line][2 * p + 1] = x.im;
        right_[2 * p][2 * line] = right_[2 * p + 1][2 * line + 1] = y.re;
        right_[2 * p][2 * line + 1] = -y.im;
        right_[2 * p + 1][2 * line] = y.im;
      } else {
        left_[line][p] = x;
        right_[p][line] = y;
      }
    }
  }

  void add_block(Index top, Index left) {
    // As a template's argument, Vector would lose its attribute.
    struct Sums {
      Vector lanes;
    };
    std::array<std::array<Sums, kVectors>, kRows> block{};
    for (Index k = 0; k < kParts * kPixels; ++k) {
      for (Index v = 0; v < kVectors; ++v) {
        Vector factors;
        std::memcpy(&factors, &right_[k][left + v * kLanes], sizeof factors);
        for (Index i = 0; i < kRows; ++i) block[i][v].lanes += left_[top + i][k] * factors;
      }
    }
    for (Index i = 0; i < kRows; ++i) {
      for (Index v = 0; v < kVectors; ++v) {
        double* const sums = &sums_[top + i][left + v * kLanes];
        Vector total;
        std::memcpy(&total, sums, sizeof total);
        total += block[i][v].lanes;
        std::memcpy(sums, &total, sizeof total);
      }
    }
  }

  [[nodiscard]] InDouble<T> sum_at(Index i, Index j) const {
    if constexpr (kIsComplex<T>) {
      return {sums_[i][2 * j], sums_[i][2 * j + 1]};
    } else {
      return sums_[i][j];
    }
  }

  alignas(kCacheLine) std::array<std::array<double, kParts * kPixels>, kGramTile> left_{};
  std::array<std::array<double, kParts * kGramTile>, kParts * kPixels> right_{};
  std::array<std::array<double, kParts * kGramTile>, kGramTile> sums_{};
};

}  // namespace

template <class T>
void sum_slices_on_cpu(Stream& stream, const GramSlices<T>& gram) {
  dynamic_cast<cpu::Stream&>(stream).post([gram](Executor& executor) {
    executor.parallel_for(gram.tasks(), [&](Index number) {
      cpu::with_widest_vectors(true, [&](auto bytes) { PanelSums<T, bytes>().run(gram, gram.task(number)); });
    });
  });
}

template void sum_slices_on_cpu(Stream&, const GramSlices<float>&);
template void sum_slices_on_cpu(Stream&, const GramSlices<double>&);
template void sum_slices_on_cpu(Stream&, const GramSlices<Complex<float>>&);
template void sum_slices_on_cpu(Stream&, const GramSlices<Complex<double>>&);

}  // namespace refocal::clutter
