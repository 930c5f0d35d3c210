// A block transforms a few lines by decimation in frequency. The first pass, of radix 16, comes straight from the
// device's memory, and leaves 16 short transforms a line. They lie side by side in shared memory, in "lanes", so that
// the other passes work in place with no bank conflicts. An inverse transform is a forward one between conjugates.

#include "engine/backends/cuda/butterfly.cuh"
#include "engine/backends/cuda/kernel.cuh"
#include "engine/core/boundary.hpp"
#include "ops/fft/fused_mixed_radix.hpp"
#include "ops/fft/unrolled.cuh"
#include "ops/rotation.hpp"

namespace refocal::cuda {
namespace {

using Value = Complex<float>;

template <int kRadix>
__device__ void run_pass(Value* lanes, const MixedRadixPlan& plan, int span) {
  const unsigned gap = span / kRadix;
  const int lane_bits = plan.line_bits + 4;
  const float cycles_per_step = -1.0F / static_cast<float>(span);
  for (unsigned task = threadIdx.x; task < plan.length / kRadix << lane_bits; task += kFftThreads) {
    const unsigned butterfly = task >> lane_bits;
    const unsigned step = butterfly % gap;
    Value* const first = lanes + ((butterfly - step) * kRadix + step) * plan.pitch + (task - (butterfly << lane_bits));
    Butterfly<kRadix> values;
    unrolled<kRadix>([&](auto n) { values[n] = first[n * gap * plan.pitch]; });
    values = short_dft<kRadix>(values);
    if (gap > 1) twiddle<kRadix>(values, short_rotation(static_cast<float>(step) * cycles_per_step));
    unrolled<kRadix>([&](auto k) { first[k * gap * plan.pitch] = values[k]; });
  }
}

/// One block's lines in shared memory.
class Lanes {
 public:
  __device__ explicit Lanes(const MixedRadixPlan& plan) : plan_(plan) {
    extern __shared__ Value lane_memory[];
    values_ = lane_memory;
    places_ = reinterpret_cast<int*>(lane_memory + plan.length * plan.pitch);
    for (int bin = threadIdx.x; bin < plan.length; bin += kFftThreads) {
      unsigned place = 0;
      for (unsigned pass = 0, rest = bin; pass < plan.passes; rest /= plan.radices[pass++]) {
        place = place * plan.radices[pass] + rest % plan.radices[pass];
      }
      places_[bin] = static_cast<int>(place) * plan.pitch;
    }
  }

  /// Runs the first pass on a line's samples step, step + length, and so on. The results go to the lanes `lane`, `lane`
  /// + `lane_gap`, and so on.
  __device__ void begin(Butterfly<kFirstRadix> samples, int step, int lane, int lane_gap) const {
    samples = short_dft<kFirstRadix>(samples);
    twiddle<kFirstRadix>(samples, short_rotation(__fdividef(-step, kFirstRadix * plan_.length)));
    Value* const first = values_ + step * plan_.pitch + lane;
    unrolled<kFirstRadix>([&](auto k) { first[k * lane_gap] = samples[k]; });
  }

  __device__ void finish() const {
    __syncthreads();
    for (int pass = 0, span = plan_.length; pass < plan_.passes; span /= plan_.radices[pass++]) {
      switch (plan_.radices[pass]) {
        case 16: run_pass<16>(values_, plan_, span); break;
        case 8: run_pass<8>(values_, plan_, span); break;
        case 7: run_pass<7>(values_, plan_, span); break;
        case 5: run_pass<5>(values_, plan_, span); break;
        case 4: run_pass<4>(values_, plan_, span); break;
        case 3: run_pass<3>(values_, plan_, span); break;
        default: run_pass<2>(values_, plan_, span);
      }
      __syncthreads();
    }
  }

  [[nodiscard]] __device__ Value bin(unsigned k, int lane, int lane_gap) const {
    return values_[places_[k / kFirstRadix] + lane + k % kFirstRadix * lane_gap];
  }

 private:
  const MixedRadixPlan& plan_;
  Value* values_;
  /// Where each bin lies, since the passes leave them in digit-reversed order.
  int* places_;
};

}  // namespace

REFOCAL_ON_GPU void MixedRadixRows::operator()() const {
  const Lanes lanes(plan);
  const Index first_line = Index{blockIdx.x} << plan.line_bits;
  const int lines = static_cast<int>(std::min<Index>(plan.lines(), call.lines - first_line));
  const float sign = call.inverse ? -1 : 1;
  for (unsigned task = threadIdx.x; task < plan.length << plan.line_bits; task += kFftThreads) {
    const int line = task / plan.length;
    const int step = task % plan.length;
    const Index start = (first_line + std::min(line, lines - 1)) * call.from_pitch;
    Butterfly<kFirstRadix> samples{};
    const auto gather = [&](const auto* from) {
      unrolled<kFirstRadix>([&](auto n) {
        const int source = call.before.sources[step + n * plan.length];
        if (source != kNowhere) samples[n] = promote<Value>(from[source]);
      });
    };
    call.is_real ? gather(static_cast<const float*>(call.from) + start)
                 : gather(static_cast<const Value*>(call.from) + start);
    unrolled<kFirstRadix>([&](auto n) {
      samples[n] = samples[n] * call.before.gains[step + n * plan.length];
      samples[n].im *= sign;
    });
    lanes.begin(samples, step, line * kFirstRadix, 1);
  }
  lanes.finish();
  // A transform spreads a NaN or Inf over all bins, so one bin tells.
  if (call.non_finite != nullptr && threadIdx.x < lines && !is_finite(lanes.bin(0, threadIdx.x * kFirstRadix, 1)))
    atomicAdd(call.non_finite, 1);
  for (int k = threadIdx.x; k < call.outputs; k += kFftThreads) {
    const int source = call.after.sources != nullptr ? call.after.sources[k] : k;
    const Value gain = call.after.sources != nullptr ? call.after.gains[k] : Value{1, 0};
    for (int line = 0; line < lines; ++line) {
      const Value bin = source != kNowhere ? lanes.bin(source, line * kFirstRadix, 1) : Value{};
      call.to[(first_line + line) * call.to_pitch + k] = Value{bin.re, sign * bin.im} * gain;
    }
  }
}

REFOCAL_ON_GPU void MixedRadixColumns::operator()() const {
  const Lanes lanes(plan);
  const int line = threadIdx.x & (plan.lines() - 1);
  const Index outer = blockIdx.x / blocks_across;
  const Index column = (Index{blockIdx.x % blocks_across} << plan.line_bits) + line;
  const int inputs = column < call.inner ? static_cast<int>(call.inputs) : 0;
  const int outputs = column < call.inner ? static_cast<int>(call.outputs) : 0;
  const float sign = call.inverse ? -1 : 1;
  const int first = threadIdx.x >> plan.line_bits;
  const int stride = kFftThreads >> plan.line_bits;
  for (int step = first; step < plan.length; step += stride) {
    const Value* const from = call.from + (outer * call.inputs + step) * call.inner + column;
    const Index gap = plan.length * call.inner;
    Butterfly<kFirstRadix> samples{};
    unrolled<kFirstRadix>([&](auto n) {
      if (step + n * plan.length < inputs) samples[n] = from[n * gap];
    });
    unrolled<kFirstRadix>([&](auto n) { samples[n].im *= sign; });
    lanes.begin(samples, step, line, plan.lines());
  }
  lanes.finish();
  Value* const to = call.to + outer * call.outputs * call.inner + column;
#pragma unroll 4
  for (int k = first; k < outputs; k += stride) {
    const Value bin = lanes.bin(k, line, plan.lines());
    to[k * call.inner] = {bin.re, sign * bin.im};
  }
}

REFOCAL_KERNEL(MixedRadixRows);
REFOCAL_KERNEL(MixedRadixColumns);

}  // namespace refocal::cuda
