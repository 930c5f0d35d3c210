#pragma once

// All lines have the same weights, so a thread keeps those of four neighbouring outputs in registers, and goes down the
// lines. Its outputs share one window of samples: y[o] = sum over i < 24 + o of w[o][i] * x[first + i], where w is 0
// outside the output's footprint. A block is one warp, which brings its samples into shared memory a few lines at a
// time. Where the positions fall, it mirrors the samples, so that they rise.

#include "engine/backends/cuda/kernel.cuh"
#include "stages/resample/sum_kernels.hpp"

namespace refocal::cuda {

template <class Sample>
class WarpOfOutputs : SharedWindow {
 public:
  using Value = Summed<Sample>;

  static constexpr int kLinesAtOnce = kMinLines * sizeof(float) / sizeof(Value);

  __device__ WarpOfOutputs(const ResamplingSums<Sample>& sums, Index tile)
      : sums_(sums), first_output_((tile * kWarp + threadIdx.x) * kOutputs) {}

  /// All of the warp's threads must call it, with at least kLinesAtOnce lines.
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
    const auto taps = static_cast<int>(sums_.axis.taps);
    const bool is_mirrored = __any_sync(~0U, footprint(kOutputs - 1).first < footprint(0).first);
    const auto start_of = [&](Index first) { return is_mirrored ? -(first + taps - 1) : first; };
    const Index own = start_of(footprint(0).first);
    Index origin = own;
    for (int distance = kWarp / 2; distance > 0; distance /= 2)
      origin = std::min<Index>(origin, __shfl_xor_sync(~0U, origin, distance));
    if (own - origin > kSpan - kWindow) return false;
    first_quad_ = static_cast<int>(own - origin) / kQuad;
    bool fits = true;
#pragma unroll
    for (int output = 0; output < kOutputs; ++output) {
      const auto [first, weights] = footprint(output);
      const auto lead =
          static_cast<int>(std::clamp<Index>(start_of(first) - origin - first_quad_ * kQuad, -1, +kWindow));
      fits &= lead >= 0 && lead + taps <= kFirstWidth + output;
      // The zeros beyond the ends are not fetched, and their weights are 0 instead.
      const bool has_zeros = sums_.axis.boundary == Boundary::zero;
      const int begin = has_zeros ? static_cast<int>(std::clamp<Index>(-first, 0, taps)) : 0;
      const int end = has_zeros ? static_cast<int>(std::clamp<Index>(sums_.axis.extent - first, 0, taps)) : taps;
#pragma unroll
      for (int i = 0; i < kFirstWidth + output; ++i) {
        const int tap = is_mirrored ? taps - 1 - (i - lead) : i - lead;
        weights_[output][i] = tap >= begin && tap < end ? weights[tap] : 0;
      }
    }
#pragma unroll
    for (int i = 0; i < kFetched; ++i) {
      const Index sample = origin + i * kWarp + threadIdx.x;
      const Index place = sums_.axis.locate(is_mirrored ? -sample : sample);
      sources_[i] = sums_.input + (place == kNowhere ? 0 : place);
    }
    return fits;
  }

  /// Moves on by so many lines, and fetches from there.
  __device__ __forceinline__ void fetch(Fetched& fetched, Index lines) {
#pragma unroll
    for (int i = 0; i < kFetched; ++i) sources_[i] += lines * sums_.axis.loaded_size;
#pragma unroll
    for (int line = 0; line < kLinesAtOnce; ++line) {
#pragma unroll
      for (int i = 0; i < kFetched; ++i) fetched[line][i] = sources_[i][line * sums_.axis.loaded_size];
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
        for (int output = 0; output < kOutputs; ++output) {
          if (const int at = quad * kQuad + i; at < kFirstWidth + output)
            add_product(totals.values[output], samples.values[i], weights_[output][at]);
        }
      }
    }
    return totals;
  }

  /// Stores `count` outputs of each line. A count of -1 stands for all, at an address that suits one store.
  __device__ __forceinline__ void store(const std::array<Quad, kLinesAtOnce>& totals, Value* outputs, int count) const {
    const auto for_each_line = [&](const auto& visit) {
#pragma unroll
      for (int line = 0; line < kLinesAtOnce; ++line, outputs += sums_.axis.outputs) visit(totals[line]);
    };
    if (count < 0) return for_each_line([&](const Quad& quad) { *reinterpret_cast<Quad*>(outputs) = quad; });
    for_each_line([&](const Quad& quad) {
#pragma unroll
      for (int output = 0; output < kOutputs; ++output) {
        if (output < count) outputs[output] = quad.values[output];
      }
    });
  }

  /// Returns whether all of this thread's sums are finite. The last few lines overlap those before them.
  __device__ __forceinline__ bool sum_lines(Index first_line, Index end_line) {
    __shared__ std::array<std::array<Quad, kSpan / kQuad>, kLinesAtOnce> spans;
    const Index pitch = sums_.axis.outputs;
    Value* outputs = sums_.output + first_line * pitch + first_output_;
    auto count = static_cast<int>(std::clamp<Index>(pitch - first_output_, 0, +kOutputs));
    if (count == kOutputs && pitch % kQuad == 0 && reinterpret_cast<Index>(outputs) % alignof(Quad) == 0) count = -1;
    bool are_finite = true;
    Fetched fetched{};
    fetch(fetched, first_line);
    for (auto later = static_cast<int>(end_line - first_line) - kLinesAtOnce;;) {
      __syncwarp();
#pragma unroll
      for (int line = 0; line < kLinesAtOnce; ++line) {
#pragma unroll
        for (int i = 0; i < kFetched; ++i)
          reinterpret_cast<Value*>(spans[line].data())[i * kWarp + threadIdx.x] = static_cast<Value>(fetched[line][i]);
      }
      // The next lines arrive while these are summed. After the barrier, the compiler could put off their loads.
      const int step = min(later, kLinesAtOnce);
      fetch(fetched, step);
      __syncwarp();
      std::array<Quad, kLinesAtOnce> totals{};
#pragma unroll
      for (int line = 0; line < kLinesAtOnce; ++line) {
        totals[line] = sum_window(spans[line].data() + first_quad_);
        if constexpr (!std::is_integral_v<Sample>) {
          for (const Value total : totals[line].values) are_finite &= is_finite(total);
        }
      }
      store(totals, outputs, count);
      if (step == 0) return are_finite;
      outputs += step * pitch;
      later -= step;
    }
  }

  const ResamplingSums<Sample>& sums_;
  Index first_output_;
  int first_quad_ = 0;
  std::array<std::array<float, kWindow>, kOutputs> weights_{};
  /// The samples that this thread brings, in the first of the lines that it fetched last.
  std::array<const Sample*, kFetched> sources_{};
};

template <class Sample>
REFOCAL_ON_GPU void SumWithSharedWeights<Sample>::operator()() const {
  const Index slab = blockIdx.x / tiles;
  WarpOfOutputs<Sample>(sums, blockIdx.x % tiles).run(slab * sums.lines / slabs, (slab + 1) * sums.lines / slabs);
}

}  // namespace refocal::cuda
