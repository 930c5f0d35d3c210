#pragma once

// What a thread block does in the fused kernels of overlap-save, for one filter or for a bank.

#include <cuda_pipeline_primitives.h>

#include "engine/backends/cuda/kernel.cuh"
#include "ops/fft/block_fft.cuh"
#include "stages/convolve/block_cells.cuh"
#include "stages/convolve/fused_kernels.hpp"

namespace refocal::cuda {

static_assert(BlockFft::kHeld == kCellSamples && BlockFft::kHeld == kSamplesPerMask);

/// The values must not be negative, so that their bits are in their order.
__device__ inline float warp_max(float value) {
#if __CUDA_ARCH__ >= 800
  return __uint_as_float(__reduce_max_sync(~0U, __float_as_uint(value)));
#else
  for (int distance = kWarp / 2; distance > 0; distance /= 2)
    value = fmaxf(value, __shfl_xor_sync(~0U, value, distance));
  return value;
#endif
}

/// Adds the values of each group of `lanes` neighbours.
__device__ inline float warp_sum(float value, int lanes) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

template <class In, class Out>
struct FusedBlocks {  // NOLINT(*-member-init): BlockFft has no default, so it is always given.
  static constexpr int kParts = FusedCall<In, Out>::kParts;
  static constexpr int kSlots = kParts * BlockFft::kHeld;

  struct alignas(kParts * sizeof(CellMoments)) Cells {
    std::array<CellMoments, kParts> parts;
  };

  const FusedCall<In, Out>& call;
  BlockFft fft;
  const Blocks& blocks = call.blocks;
  const BlockSide& along = call.along;
  const BlockSide& across = call.across;

  [[nodiscard]] __device__ BlockStart start_of(Index group) const {
    const Index column = take_digit(group, across.count);
    const Index row = take_digit(group, call.groups) * kParts;
    return {call.layout.box_offsets(group), row * along.step, column * across.step,
            (group * along.count + row) * across.count + column};
  }

  [[nodiscard]] __device__ Index block_of(const BlockStart& start, int part) const {
    return start.block + part * across.count;
  }

  /// The last real block may have no partner.
  [[nodiscard]] __device__ bool has_part(const BlockStart& start, int part) const {
    return start.along + part * along.step < along.axis.outputs;
  }

  [[nodiscard]] __device__ SharedState& state() const {
    return *reinterpret_cast<SharedState*>(BlockFft::shared() + fft.shared_bytes() / sizeof(BlockFft::Value));
  }

  [[nodiscard]] __device__ Cells* cells() const { return reinterpret_cast<Cells*>(&state() + 1); }

  /// Each thread has a bit for each of its slots that lies in a light cell.
  [[nodiscard]] __device__ unsigned* light_slots() const {
    return reinterpret_cast<unsigned*>(cells() + fft.threads());
  }

  [[nodiscard]] __device__ SharedState::OfWarp& own_warp() const { return state().warps[threadIdx.x / kWarp]; }

  /// A thread's sample within its block's line, and then within the next block's.
  [[nodiscard]] __device__ int sample_of(int slot) const { return fft.first() + slot % BlockFft::kHeld * fft.gap(); }
  [[nodiscard]] __device__ int offset_of(int slot) const {
    return sample_of(slot) + slot / BlockFft::kHeld * along.step;
  }

  /// This thread's first sample in shared memory, where each part lies densely.
  [[nodiscard]] __device__ static In* own_slots() { return reinterpret_cast<In*>(BlockFft::shared()) + threadIdx.x; }

  /// Returns a bit for each slot whose offset is below `end`, among the first `samples` of each part.
  [[nodiscard]] __device__ unsigned slots_below(int end, int samples) const {
    unsigned slots = 0;
    for (int part = 0; part < kParts; ++part) {
      const unsigned count = max(min(samples, end - part * along.step) - fft.first(), 0);
      slots |= ((1U << (count + fft.gap() - 1) / fft.gap()) - 1) << part * BlockFft::kHeld;
    }
    return slots;
  }

  /// Calls visit(slot, element) for each of `slots`, with its element of a line in global memory.
  template <class T, class Visit>
  __device__ void for_each_slot(unsigned slots, T* line, Index stride, const Visit& visit) const {
    const auto walk = [&](Index pitch) {
      unrolled<kParts>([&](auto part) {
        T* element = line + offset_of(part * BlockFft::kHeld) * pitch;
        unrolled<BlockFft::kHeld>([&](auto n) {
          const int slot = part * BlockFft::kHeld + n;
          if ((slots >> slot & 1) != 0) visit(slot, element);
          element += fft.gap() * pitch;
        });
      });
    };
    // With a constant stride, one address serves a whole part.
    fft.lines() == 1 && stride == 1 ? walk(1) : walk(stride);
  }

  /// Copies the block's samples into shared memory.
  __device__ void fetch(const BlockStart& start) const {
    constexpr unsigned kAllSlots = ~0U >> (32 - kSlots);
    In* const slots = own_slots();
    const Index line =
        add_offsets(start.box.input, fft.lines() > 1 ? across.axis.locate(start.across + fft.line()) : 0);
    const WindowedAxis::Stretch stretch = along.axis.stretch(start.along, fft.size() + along.step);
    const unsigned inside =
        line == kNowhere ? 0 : slots_below(stretch.end, fft.size()) & ~slots_below(stretch.begin, fft.size());
    const auto copy = [&](int slot, const In* sample) {
      __pipeline_memcpy_async(slots + slot * fft.threads(), sample, sizeof(In));
    };
    for_each_slot(inside, call.input + line + stretch.origin, along.axis.input_stride, copy);
    unsigned zeros = kAllSlots & ~inside;
    if (along.axis.boundary != Boundary::zero && line != kNowhere) {
      for (unsigned outside = zeros; outside != 0; outside &= outside - 1) {
        const int slot = __ffs(static_cast<int>(outside)) - 1;
        const Index offset = along.axis.locate(start.along + offset_of(slot));
        if (offset == kNowhere) continue;
        copy(slot, call.input + line + offset);
        zeros &= ~(1U << slot);
      }
    }
    if (zeros != 0) {
      unrolled<kSlots>([&](auto slot) {
        if ((zeros >> slot & 1) != 0) slots[slot * fft.threads()] = In{};
      });
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
  }

  /// Notes the samples' largest size, and the moments of this thread's cells.
  __device__ void measure_samples() const {
    const In* const samples = reinterpret_cast<const In*>(BlockFft::shared());
    Cells own{};
    float peak = 0;
    unrolled<kParts>([&](auto part) {
      const OwnCell::Sizes sizes = OwnCell(fft).measure(samples + part * BlockFft::kHeld * fft.threads());
      own.parts[part] = CellMoments::from_sums(sizes.sum, sizes.squares);
      peak = fmaxf(peak, sizes.peak);
    });
    cells()[threadIdx.x] = own;
    light_slots()[threadIdx.x] = 0;
    own_warp().sample_peak = warp_max(peak);
  }

  /// Samples go through shared memory, since a loop that knows the boundaries is too long to unroll. NaN and Inf become
  /// zero, so that they do not spread.
  [[nodiscard]] __device__ BlockFft::Held gather() const {
    const BlockStart start = start_of(blockIdx.x);
    if (threadIdx.x == 0) state().start = start;
    fetch(start);
    __syncthreads();
    measure_samples();
    const In* const slots = own_slots();
    BlockFft::Held held;
    float products = 0;
    unrolled<BlockFft::kHeld>([&](auto n) {
      held[n] = promote<BlockFft::Value>(slots[n * fft.threads()]);
      if constexpr (kParts == 2) held[n].im = slots[(n + BlockFft::kHeld) * fft.threads()];
      products += held[n].re * held[n].im;
    });
    if (!is_finite(products)) clear_non_finite(held);
    return held;
  }

  __device__ void clear_non_finite(BlockFft::Held& held) const {
    bool in_real = false;
    bool in_imaginary = false;
    unrolled<BlockFft::kHeld>([&](auto n) {
      in_real |= !is_finite(held[n].re);
      in_imaginary |= !is_finite(held[n].im);
      held[n] = finite_parts(held[n]);
    });
    const BlockStart& start = state().start;
    if (in_real) blocks.flag(start.block, &BlockRecord::non_finite);
    if (in_imaginary && has_part(start, kParts - 1)) blocks.flag(block_of(start, kParts - 1), &BlockRecord::non_finite);
  }

  /// It leaves the conjugate, for the inverse transform.
  __device__ void apply_gains(BlockFft::Held& held) const {
    unrolled<BlockFft::kHeld>([&](auto k) { held[k] = held[k] * call.gains[threadIdx.x + k * fft.threads()]; });
    conjugate(held);
  }

  /// Takes over what `gather` has noted for another filter of the same samples. All threads have passed a barrier
  /// since.
  __device__ void inherit_samples(const Blocks& gathered) const {
    light_slots()[threadIdx.x] = 0;
    if (threadIdx.x >= kParts || !has_part(state().start, threadIdx.x)) return;
    const Index block = block_of(state().start, threadIdx.x);
    if (load_relaxed(gathered.records[block].non_finite) != 0) blocks.flag(block, &BlockRecord::non_finite);
  }

  __device__ void filter(BlockFft::Held& held) const {
    const int axes = fft.lines() > 1 ? 2 : 1;
    BlockFft current = fft;
#pragma unroll 1
    for (int done = 1;; ++done) {
      current.forward(held);
      if (done == 2 * axes) break;
      if (done == axes) {
        apply_gains(held);
      } else if (axes == 2) {  // This test lets the compiler see that one axis keeps its constant size.
        current = current.transpose(held);
      }
    }
    conjugate(held);
  }

  [[nodiscard]] __device__ static Out value_of(const BlockFft::Held& held, int slot) {
    const auto value = held[slot % BlockFft::kHeld];
    if constexpr (kParts == 1) {
      return value;
    } else {
      return slot < BlockFft::kHeld ? value.re : value.im;
    }
  }

  /// Writes the outputs, and returns a bit for each slot that holds one.
  [[nodiscard]] __device__ unsigned scatter(const BlockStart& start, const BlockFft::Held& held) const {
    const Index column = start.across + fft.line();
    if (fft.line() >= across.step || column >= across.axis.outputs) return 0;
    const Index stride = along.axis.output_stride;
    Out* const line = call.output + start.box.output + column * across.axis.output_stride + start.along * stride;
    const auto left = static_cast<int>(std::min<Index>(along.axis.outputs - start.along, kParts * along.step));
    const unsigned outputs = slots_below(left, along.step);
    for_each_slot(outputs, line, stride, [&](int slot, Out* output) { *output = value_of(held, slot); });
    return outputs;
  }

  /// All threads must call it, and it waits for them.
  [[nodiscard]] __device__ float find_threshold(const BlockFft::Held& held) const {
    float peak = 0;
    // This stands for squares that underflow.
    float energy = std::numeric_limits<float>::min() * kSlots;
    unrolled<BlockFft::kHeld>([&](auto n) {
      peak = fmaxf(peak, fmaxf(fabsf(held[n].re), fabsf(held[n].im)));
      energy = energy + held[n].re * held[n].re + held[n].im * held[n].im;
    });
    own_warp().output_peak = warp_max(peak);
    own_warp().output_energy = warp_sum(energy, kWarp);
    __syncthreads();
    const int warps = fft.threads() / kWarp;
    const SharedState::OfWarp& some = state().warps[threadIdx.x & (warps - 1)];
    const float rms = sqrtf(warp_sum(some.output_energy, warps) / static_cast<float>(BlockFft::kHeld * fft.threads()));
    return call.rounding.threshold(warp_max(some.sample_peak), output_level(warp_max(some.output_peak), rms));
  }

  /// Returns the bit of the first slot of each part in which this thread's cell has outputs, and cannot be shown to
  /// weigh enough.
  [[nodiscard]] __device__ unsigned find_light_cells(const BlockStart& start, float threshold) const {
    const unsigned corner = OwnCell(fft).place(0);
    const auto row = static_cast<int>(corner / fft.lines());
    const auto column = static_cast<int>(corner % fft.lines());
    if (row >= along.step || column >= across.step || start.across + column >= across.axis.outputs) return 0;
    std::array<float, kParts> weights{};
    unrolled<kParts>([&](auto part) {
      if (start.along + (part * along.step + row) >= along.axis.outputs) weights[part] = threshold;
    });
#pragma unroll 1
    for (int done = 0; done < call.cell_probe_count && fminf(weights.front(), weights.back()) < threshold;
         done += kProbesAtOnce) {
      unrolled<kProbesAtOnce>([&](auto i) {
        const CellProbe probe = call.cell_probes[done + i];
        const Cells samples = cells()[threadIdx.x + probe.offset];
        unrolled<kParts>([&](auto part) { weights[part] += samples.parts[part].min_weight(probe); });
      });
    }
    unsigned light = 0;
    unrolled<kParts>([&](auto part) { light |= weights[part] < threshold ? 1U << part * BlockFft::kHeld : 0; });
    return light;
  }

  /// Writes the outputs, and marks those that are small and lie in a light cell.
  __device__ void finish(const BlockFft::Held& held) const {
    const float threshold = find_threshold(held);
    const BlockStart& start = state().start;
    const unsigned outputs = scatter(start, held);
    const auto for_each_block = [&](const auto& visit) {
      unrolled<kParts>([&](auto part) {
        if (has_part(start, part)) visit(block_of(start, part), part);
      });
    };
    if (!is_finite(threshold)) {
      if (threadIdx.x == 0) for_each_block([&](Index block, int) { blocks.flag(block, &BlockRecord::failed); });
      return;
    }
    const unsigned light_parts = find_light_cells(start, threshold);
    if (light_parts != 0) {
#pragma unroll 4
      for (unsigned n = 0; n < kCellSamples; ++n) {
        const unsigned place = OwnCell(fft).place(n);
        atomicOr(light_slots() + place % fft.threads(), light_parts << place / fft.threads());
      }
    }
    if (__syncthreads_or(static_cast<int>(light_parts)) == 0) return;
    unsigned uncertain = light_slots()[threadIdx.x] & outputs;
    if (uncertain != 0) {
      unrolled<kSlots>([&](auto slot) {
        if (size_of(value_of(held, slot)) >= threshold) uncertain &= ~(1U << slot);
      });
    }
    for_each_block([&](Index block, int part) {
      call.masks[block * fft.threads() + threadIdx.x] = uncertain >> part * BlockFft::kHeld;
      if (threadIdx.x == 0) blocks.records[block].threshold = blocks.summary->threshold = threshold;
    });
  }
};

}  // namespace refocal::cuda
