#pragma once

// All lines have the same weights, so a thread keeps those of four neighbouring outputs in registers, and goes down the
// lines. Its outputs share one window of samples: y[o] = sum over i < 28 of w[o][i] * x[first + i], where w is 0
// outside the output's footprint. A block is one warp, which brings its samples into shared memory a few lines at a
// time.

#include "engine/backends/cuda/kernel.cuh"
#include "stages/resample/sum_kernels.hpp"

namespace refocal::cuda {

template <class Sample>
class WarpOfOutputs : SharedWindow {
 public:
  using Value = Summed<Sample>;

  static constexpr int kLinesAtOnce = 16 / sizeof(Value);

  __device__ WarpOfOutputs(const ResamplingSums<Sample>& sums, Index tile)
      : sums_(sums), first_output_((tile * kWarp + threadIdx.x) * kOutputs) {}

  /// All of the warp's threads must call it.
  __device__ __forceinline__ void run(Index first_line, Index end_line) {
    const bool fits = __all_sync(~0U, find_weights());
    if (fits && sum_lines(first_line, end_line)) return;
    // What is left are outputs too far apart to share a window, and those whose window had a NaN or Inf.
    for (Index line = first_line; line < end_line; ++line) {
      for (Index j = first_output_; j < std::min(first_output_ + kOutputs, sums_.axis.outputs); ++j) {
        Value& output = sums_.output[line * sums_.axis.outputs + j];
        if (!fits || !is_finite(output)) output = sums_.sum(line, j);
      }
    }
  }

 private:
  /// A thread brings so many samples of each line.
  static constexpr int kFetched = 6;
  static constexpr int kSpan = kFetched * kWarp;

  struct alignas(16) Quad {
    std::array<Value, kQuad> values;
  };

  using Fetched = std::array<std::array<Sample, kFetched>, kLinesAtOnce>;

  /// Outputs beyond the last repeat that one.
  [[nodiscard]] __device__ auto footprint(int output) const {
    return sums_.footprint(std::min(first_output_ + output, sums_.axis.outputs - 1));
  }

  /// Returns whether this thread's footprints fit its window, and that window the warp's span.
  __device__ __forceinline__ bool find_weights() {
    Index own = footprint(0).first;
    for (int output = 1; output < kOutputs; ++output) own = std::min(own, footprint(output).first);
    Index origin = own;
    for (int distance = kWarp / 2; distance > 0; distance /= 2)
      origin = std::min<Index>(origin, __shfl_xor_sync(~0U, origin, distance));
    if (own - origin > kSpan - kWindow) return false;
    first_quad_ = static_cast<int>(own - origin) / kQuad;
    const auto taps = static_cast<int>(sums_.axis.taps);
    bool fits = true;
#pragma unroll
    for (int output = 0; output < kOutputs; ++output) {
      const auto [first, weights] = footprint(output);
      const auto lead = static_cast<int>(std::min<Index>(first - origin - first_quad_ * kQuad, kWindow));
      fits &= lead + taps <= kWindow;
      // The zeros beyond the ends are not fetched, and their weights are 0 instead.
      const bool has_zeros = sums_.axis.boundary == Boundary::zero;
      const int begin = lead + (has_zeros ? static_cast<int>(std::clamp<Index>(-first, 0, taps)) : 0);
      const int end =
          lead + (has_zeros ? static_cast<int>(std::clamp<Index>(sums_.axis.extent - first, 0, taps)) : taps);
#pragma unroll
      for (int i = 0; i < kWindow; ++i) weights_[output][i] = i >= begin && i < end ? weights[i - lead] : 0;
    }
#pragma unroll
    for (int i = 0; i < kFetched; ++i) {
      const Index place = sums_.axis.locate(origin + i * kWarp + threadIdx.x);
      places_[i] = place == kNowhere ? 0 : static_cast<unsigned>(place);
    }
    return fits;
  }

  /// Fetches from `samples` on, where so many lines are left. Those beyond the last repeat that one.
  __device__ __forceinline__ void fetch(Fetched& fetched, const Sample* samples, int lines_left) const {
#pragma unroll
    for (int line = 0; line < kLinesAtOnce; ++line) {
      const Sample* const start = samples + min(line, lines_left - 1) * sums_.axis.loaded_size;
#pragma unroll
      for (int i = 0; i < kFetched; ++i) fetched[line][i] = start[places_[i]];
    }
  }

  [[nodiscard]] __device__ __forceinline__ Quad sum_window(const Quad* window) const {
    Quad totals{};
#pragma unroll
    for (int quad = 0; quad < kWindow / kQuad; ++quad) {
      const Quad samples = window[quad];
#pragma unroll
      for (int i = 0; i < kQuad; ++i) {
#pragma unroll
        for (int output = 0; output < kOutputs; ++output)
          add_product(totals.values[output], samples.values[i], weights_[output][quad * kQuad + i]);
      }
    }
    return totals;
  }

  /// Stores `count` outputs of each line that is left.
  __device__ __forceinline__ void store(const std::array<Quad, kLinesAtOnce>& totals, Value* outputs, int lines_left,
                                        bool is_aligned, int count) const {
    const auto for_each_line = [&](const auto& visit) {
#pragma unroll
      for (int line = 0; line < kLinesAtOnce; ++line) {
        if (line < lines_left) visit(totals[line], outputs + line * sums_.axis.outputs);
      }
    };
    if (is_aligned) return for_each_line([](const Quad& quad, Value* to) { *reinterpret_cast<Quad*>(to) = quad; });
    for_each_line([&](const Quad& quad, Value* to) {
#pragma unroll
      for (int output = 0; output < kOutputs; ++output) {
        if (output < count) to[output] = quad.values[output];
      }
    });
  }

  /// Returns whether all of this thread's sums are finite.
  __device__ __forceinline__ bool sum_lines(Index first_line, Index end_line) const {
    __shared__ Quad spans[kLinesAtOnce][kSpan / kQuad];
    const Index pitch = sums_.axis.outputs;
    Value* outputs = sums_.output + first_line * pitch + first_output_;
    const auto count = static_cast<int>(std::clamp<Index>(pitch - first_output_, 0, +kOutputs));
    const bool is_aligned =
        count == kOutputs && pitch % kQuad == 0 && reinterpret_cast<Index>(outputs) % alignof(Quad) == 0;
    bool are_finite = true;
    Fetched fetched{};
    const Sample* samples = sums_.input + first_line * sums_.axis.loaded_size;
    fetch(fetched, samples, static_cast<int>(end_line - first_line));
    for (auto left = static_cast<int>(end_line - first_line); left > 0; left -= kLinesAtOnce) {
      __syncwarp();
#pragma unroll
      for (int line = 0; line < kLinesAtOnce; ++line) {
#pragma unroll
        for (int i = 0; i < kFetched; ++i)
          reinterpret_cast<Value*>(spans[line])[i * kWarp + threadIdx.x] = static_cast<Value>(fetched[line][i]);
      }
      // The next lines arrive while these are summed. After the barrier, the compiler could put off their loads.
      if (left > kLinesAtOnce) samples += kLinesAtOnce * sums_.axis.loaded_size;
      fetch(fetched, samples, max(left - kLinesAtOnce, 1));
      __syncwarp();
      std::array<Quad, kLinesAtOnce> totals{};
#pragma unroll
      for (int line = 0; line < kLinesAtOnce; ++line) {
        totals[line] = sum_window(spans[line] + first_quad_);
        if constexpr (!std::is_integral_v<Sample>) {
          for (const Value total : totals[line].values) are_finite &= is_finite(total);
        }
      }
      store(totals, outputs, left, is_aligned, count);
      outputs += kLinesAtOnce * pitch;
    }
    return are_finite;
  }

  const ResamplingSums<Sample>& sums_;
  Index first_output_;
  int first_quad_ = 0;
  std::array<std::array<float, kWindow>, kOutputs> weights_{};
  /// Where in a line of the chunk each of the samples lies that this thread brings.
  std::array<unsigned, kFetched> places_{};
};

template <class Sample>
REFOCAL_ON_GPU void SumWithSharedWeights<Sample>::operator()() const {
  const Index first_line = blockIdx.x / tiles * lines_per_warp;
  WarpOfOutputs<Sample>(sums, blockIdx.x % tiles).run(first_line, std::min(first_line + lines_per_warp, sums.lines));
}

}  // namespace refocal::cuda
