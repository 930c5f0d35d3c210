#include <cuda_pipeline_primitives.h>

#include <bit>

#include "engine/core/error.hpp"
#include "ops/fft/block_fft.cuh"
#include "ops/shared_launch.cuh"
#include "stages/convolve/fused_blocks.hpp"
#include "stages/convolve/work_list.cuh"

namespace refocal::cuda {
namespace {

constexpr int kWarpLanes = 32;
constexpr int kHalfWord = 16;
constexpr unsigned kUpperHalf = ~0U << kHalfWord;

/// The values must not be negative, so that their bits are in their order.
__device__ float warp_max(float value) {
#if __CUDA_ARCH__ >= 800
  return __uint_as_float(__reduce_max_sync(~0U, __float_as_uint(value)));
#else
  for (int distance = kWarpLanes / 2; distance > 0; distance /= 2)
    value = fmaxf(value, __shfl_xor_sync(~0U, value, distance));
  return value;
#endif
}

/// Where a thread block's samples begin, among the chunk's samples and its outputs.
struct BlockStart {
  WindowedLayout::Offsets box;
  Index along;
  Index across;
  /// The number of the first part's block.
  Index block;
};

/// What a thread block's warps tell each other. It lies in shared memory, after the transforms' own.
struct SharedState {
  using PerWarp = std::array<float, kWarpLanes>;

  BlockStart start;
  PerWarp sample_peak;
  /// The reciprocal of the smallest sample, so that it too is a maximum.
  PerWarp reciprocal;
  PerWarp output_peak;
  unsigned listed;
  /// What each part has spent of its budget.
  std::array<unsigned, 2> spent;

  __device__ static void note(PerWarp& found, float value) {
    const float largest = warp_max(value);
    if (threadIdx.x % kWarpLanes == 0) found[threadIdx.x / kWarpLanes] = largest;
  }

  __device__ static float largest(const PerWarp& found) {
    const unsigned lane = threadIdx.x % kWarpLanes;
    return warp_max(lane < blockDim.x / kWarpLanes ? found[lane] : 0);
  }
};

/// One of the two axes of a block. The first transform goes along y, or along x if there is no y.
struct BlockSide {
  WindowedAxis axis;
  int step = 1;
  Index count = 1;
};

template <class In, class Tap>
struct FusedCall {
  BlockedChunk<In, Tap> blocked;
  BlockSide along;
  BlockSide across;
  BlockFft fft{0, 0};
  const Complex<float>* gains = nullptr;
  /// The number of thread blocks along the first axis.
  Index groups = 0;
};

template <class In, class Tap>
struct FusedBlocks {
  using Out = Product<In, Tap>;
  /// Two real blocks, one after the other along the first axis, make a complex one.
  static constexpr int kParts = kIsComplex<Out> ? 1 : 2;
  static constexpr int kSlots = kParts * BlockFft::kHeld;
  /// Noise or an edge leaves most threads fewer uncertain outputs than this.
  static constexpr int kManyPerThread = 8;

  const BlockedChunk<In, Tap>& blocked;
  const FilterChunk<In, Tap>& chunk;
  const BlockSide& along;
  const BlockSide& across;
  BlockFft fft;
  const Complex<float>* gains;
  Index groups;

  [[nodiscard]] __device__ BlockStart start_of(Index group) const {
    const Index column = take_digit(group, across.count);
    const Index row = take_digit(group, groups) * kParts;
    return {chunk.layout.box_offsets(group), row * along.step, column * across.step,
            (group * along.count + row) * across.count + column};
  }

  [[nodiscard]] __device__ Index block_of(const BlockStart& start, int slot) const {
    return start.block + slot / BlockFft::kHeld * across.count;
  }

  [[nodiscard]] __device__ SharedState& state() const {
    return *reinterpret_cast<SharedState*>(BlockFft::shared() + fft.shared_bytes() / sizeof(BlockFft::Value));
  }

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
    for_each_slot(inside, chunk.input + line + stretch.origin, along.axis.input_stride, copy);
    unsigned zeros = kAllSlots & ~inside;
    if (along.axis.boundary != Boundary::zero && line != kNowhere) {
      for (unsigned outside = zeros; outside != 0; outside &= outside - 1) {
        const int slot = __ffs(static_cast<int>(outside)) - 1;
        const Index offset = along.axis.locate(start.along + offset_of(slot));
        if (offset == kNowhere) continue;
        copy(slot, chunk.input + line + offset);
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

  /// Finds where the block lies, and sets up the shared state.
  [[nodiscard]] __device__ BlockStart begin() const {
    const BlockStart start = start_of(blockIdx.x);
    if (threadIdx.x == 0) {
      state().start = start;
      state().listed = 0;
      state().spent = {};
    }
    return start;
  }

  /// Samples go through shared memory, since a loop that knows the boundaries is too long to unroll.
  [[nodiscard]] __device__ BlockFft::Held gather(const BlockStart& start) const {
    fetch(start);
    const In* const slots = own_slots();
    BlockFft::Held held;
    unrolled<BlockFft::kHeld>([&](auto n) {
      held[n] = promote<BlockFft::Value>(slots[n * fft.threads()]);
      if constexpr (kParts == 2) held[n].im = slots[(n + BlockFft::kHeld) * fft.threads()];
    });
    return held;
  }

  /// Notes the samples' extremes, and makes NaN and Inf zero so that they do not spread.
  __device__ void inspect(BlockFft::Held& held) const {
    float products = 0;
    unrolled<BlockFft::kHeld>([&](auto n) { products += held[n].re * held[n].im; });
    if (!is_finite(products)) clear_non_finite(held);
    float peak = 0;
    float least = std::numeric_limits<float>::max();
    unrolled<BlockFft::kHeld>([&](auto n) {
      const float larger = fmaxf(fabsf(held[n].re), fabsf(held[n].im));
      peak = fmaxf(peak, larger);
      least = fminf(least, kParts == 1 ? larger : fminf(fabsf(held[n].re), fabsf(held[n].im)));
    });
    SharedState::note(state().sample_peak, peak);
    SharedState::note(state().reciprocal, 1 / least);
  }

  __device__ void clear_non_finite(BlockFft::Held& held) const {
    bool in_real = false;
    bool in_imaginary = false;
    unrolled<BlockFft::kHeld>([&](auto n) {
      in_real |= !is_finite(held[n].re);
      in_imaginary |= !is_finite(held[n].im);
      held[n] = finite_parts(held[n]);
    });
    const BlockStart start = start_of(blockIdx.x);
    if (in_real) blocked.blocks.flag(start.block, &BlockRecord::non_finite);
    // The last real block may have no partner.
    if (in_imaginary && start.along + (kParts - 1) * along.step < along.axis.outputs)
      blocked.blocks.flag(block_of(start, kSlots - 1), &BlockRecord::non_finite);
  }

  __device__ void filter(BlockFft::Held& held) const {
    const int axes = fft.lines() > 1 ? 2 : 1;
    BlockFft current = fft;
#pragma unroll 1
    for (int done = 1;; ++done) {
      current.forward(held);
      if (done == 2 * axes) break;
      if (done == axes) {
        unrolled<BlockFft::kHeld>([&](auto k) { held[k] = held[k] * gains[threadIdx.x + k * fft.threads()]; });
        conjugate(held);
      } else {
        current = current.transpose(held);
      }
    }
    conjugate(held);
  }

  [[nodiscard]] __device__ static Out value_of(const BlockFft::Held& held, int slot) {
    const BlockFft::Value value = held[slot % BlockFft::kHeld];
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
    Out* const line = chunk.output + start.box.output + column * across.axis.output_stride + start.along * stride;
    const auto left = static_cast<int>(std::min<Index>(along.axis.outputs - start.along, kParts * along.step));
    const unsigned outputs = slots_below(left, along.step);
    for_each_slot(outputs, line, stride, [&](int slot, Out* output) { *output = value_of(held, slot); });
    return outputs;
  }

  /// Writes the outputs, and verifies those that the block's rounding error leaves uncertain.
  __device__ void finish(const BlockFft::Held& held) const {
    float peak = 0;
    unrolled<BlockFft::kHeld>([&](auto n) { peak = fmaxf(peak, fmaxf(fabsf(held[n].re), fabsf(held[n].im))); });
    SharedState& found = state();
    SharedState::note(found.output_peak, peak);
    __syncthreads();
    const float threshold =
        blocked.rounding.threshold(SharedState::largest(found.sample_peak), SharedState::largest(found.output_peak));
    // Where no sample is small, as in most images, every output weighs enough.
    const bool all_heavy = threshold * SharedState::largest(found.reciprocal) <= blocked.rounding.tap_sum;
    const BlockStart& start = found.start;
    const unsigned outputs = scatter(start, held);
    if (all_heavy) return;
    if (!is_finite(threshold)) return fail(start, outputs);
    unsigned uncertain = 0;
    unrolled<kSlots>([&](auto slot) { uncertain |= size_of(value_of(held, slot)) < threshold ? 1U << slot : 0; });
    uncertain &= outputs;
    if (are_many(uncertain)) {
      uncertain = probe_in_shared_memory(start, uncertain, threshold);
      if (are_many(uncertain)) return fail(start, uncertain);
    }
    const WorkList list{&found.listed, reinterpret_cast<std::uint16_t*>(BlockFft::shared())};
    list.fill(uncertain, [&](int slot) { return offset_of(slot) * fft.lines() + fft.line(); });
    verify_listed(start, list, threshold);
  }

  /// Whether more are uncertain than noise or an edge leaves. All threads must call it, and it waits for them.
  [[nodiscard]] __device__ bool are_many(unsigned uncertain) const {
    return __syncthreads_count(static_cast<int>(__popc(uncertain) >= kManyPerThread)) > fft.threads() / 4;
  }

  /// Flags the blocks of these slots.
  __device__ void fail(const BlockStart& start, unsigned slots) const {
    for (int slot = 0; slot < kSlots; slot += BlockFft::kHeld) {
      if (static_cast<std::uint16_t>(slots >> slot) != 0)
        blocked.blocks.flag(block_of(start, slot), &BlockRecord::failed);
    }
  }

  /// Puts the samples' sizes into shared memory, and returns this thread's first. Two real parts share a word, each cut
  /// to its upper 16 bits, which halves the loads and can only lower a weight.
  [[nodiscard]] __device__ const unsigned* share_sizes(const BlockStart& start) const {
    const BlockFft::Held held = gather(start);
    unsigned* const words = reinterpret_cast<unsigned*>(BlockFft::shared()) + threadIdx.x;
    __syncthreads();
    unrolled<BlockFft::kHeld>([&](auto n) {
      words[n * fft.threads()] = kParts == 1 ? __float_as_uint(size_of(held[n]))
                                             : (__float_as_uint(fabsf(held[n].re)) >> kHalfWord) |
                                                   (__float_as_uint(fabsf(held[n].im)) & kUpperHalf);
    });
    __syncthreads();
    return words;
  }

  [[nodiscard]] __device__ static float size_in(unsigned word, int part) {
    return fabsf(__uint_as_float(kParts == 1 ? word : part == 0 ? word << kHalfWord : word & kUpperHalf));
  }

  /// Returns the slots that are still uncertain. Two of each part go together. The second may be no output, and then
  /// reads stale words, which can only add to a weight that nobody needs.
  [[nodiscard]] __device__ unsigned probe_in_shared_memory(const BlockStart& start, unsigned uncertain,
                                                           float threshold) const {
    constexpr int kAtOnce = 2 * kParts;
    const auto slot_of = [](int first, int n) { return first + n % 2 + n / 2 * BlockFft::kHeld; };
    const unsigned* const sizes = share_sizes(start);
    int unproven = 0;
    // A thread stops once it has several outputs that no probe helps, as in the dark.
#pragma unroll 1
    for (int first = 0; first < BlockFft::kHeld && unproven < kManyPerThread / 2; first += 2) {
      std::array<float, kAtOnce> weights{};
      unrolled<kAtOnce>([&](auto n) { weights[n] = (uncertain >> slot_of(first, n) & 1) != 0 ? 0 : threshold; });
      const auto lightest = [&] {
        float least = threshold;
        unrolled<kAtOnce>([&](auto n) { least = fminf(least, weights[n]); });
        return least;
      };
#pragma unroll 1
      for (int done = 0; done < blocked.probe_count && lightest() < threshold; done += kProbesAtOnce) {
        unrolled<kProbesAtOnce>([&](auto i) {
          const Probe<float> probe = blocked.probes[done + i];
          const unsigned* const words = sizes + first * fft.threads() + probe.y * fft.lines() + probe.x;
          unrolled<kAtOnce>(
              [&](auto n) { weights[n] += size_in(words[n % 2 * fft.threads()], n / 2) * probe.magnitude; });
        });
      }
      unrolled<kAtOnce>([&](auto n) {
        if (weights[n] < threshold) {
          ++unproven;
        } else {
          uncertain &= ~(1U << slot_of(first, n));
        }
      });
    }
    return uncertain;
  }

  __device__ void verify_listed(const BlockStart& start, const WorkList& list, float threshold) const {
    const auto budget = static_cast<unsigned>(blocked.blocks.budget);
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < *list.count; i += fft.threads()) {
      const unsigned entry = list.entries[i];
      const auto offset = static_cast<int>(entry / fft.lines());
      const int part = kParts == 1 || offset < along.step ? 0 : 1;
      unsigned& spent = state().spent[part];
      if (load_relaxed(spent) > budget) continue;
      const Index at = start.along + offset;
      const Site site =
          fft.lines() > 1 ? Site{start.box, 0, at, start.across + entry % fft.lines()} : Site{start.box, 0, 0, at};
      const auto spend = [&](unsigned cost) { return atomicAdd(&spent, cost) + cost <= budget; };
      if (!blocked.verify(site, threshold, fft.lines() > 1 ? 2 : 1, spend))
        blocked.blocks.flag(start.block + part * across.count, &BlockRecord::failed);
    }
  }
};

/// The sides of the commonest blocks are constants, which makes faster code. With none, they are the call's.
template <class In, class Tap, int kSizeBits = 0, int kLineBits = 0>
__global__ void __launch_bounds__(BlockFft::kMaxThreads) filter_blocks(REFOCAL_IN_PLACE const FusedCall<In, Tap> call) {
  const BlockFft fft = kSizeBits > 0 ? BlockFft(kSizeBits, kLineBits) : call.fft;
  const FusedBlocks<In, Tap> blocks{call.blocked, call.blocked.chunk, call.along, call.across,
                                    fft,          call.gains,         call.groups};
  BlockFft::Held held = blocks.gather(blocks.begin());
  blocks.inspect(held);
  blocks.filter(held);
  blocks.finish(held);
}

template <class In, class Tap>
auto kernel_for(const BlockFft& fft) -> void (*)(FusedCall<In, Tap>) {
  const auto is = [&](int size, int lines) { return fft.size() == size && fft.lines() == lines; };
  if (is(64, 64)) return filter_blocks<In, Tap, 6, 6>;
  if (is(128, 128)) return filter_blocks<In, Tap, 7, 7>;
  if (is(1024, 1)) return filter_blocks<In, Tap, 10, 0>;
  if (is(2048, 1)) return filter_blocks<In, Tap, 11, 0>;
  if (is(4096, 1)) return filter_blocks<In, Tap, 12, 0>;
  return filter_blocks<In, Tap>;
}

int log2_of(Index size) { return std::countr_zero(static_cast<std::uint64_t>(size)); }

int fused_shared_bytes(const BlockFft& fft) { return fft.shared_bytes() + int{sizeof(SharedState)}; }

}  // namespace

bool holds_fused_block(Index samples) { return fused_shared_bytes({log2_of(samples), 0}) <= most_shared_bytes(); }

void filter_fused_blocks(refocal::Stream& stream, const BlocksCall& call, const Complex<float>* gains) {
  const BlockAxis& y = call.blocks.grid.y;
  const BlockAxis& x = call.blocks.grid.x;
  call.visit([&]<class In, class Tap>(const BlockedChunk<In, Tap>& blocked) {
    if constexpr (std::is_same_v<RealOf<In>, float>) {
      const WindowedLayout& layout = blocked.chunk.layout;
      FusedCall<In, Tap> fused{blocked,
                               {layout.y, static_cast<int>(y.step), y.count},
                               {layout.x, static_cast<int>(x.step), x.count},
                               {log2_of(y.size), log2_of(x.size)},
                               gains};
      if (y.size == 1) {
        std::swap(fused.along, fused.across);
        fused.fft = {log2_of(x.size), 0};
      }
      fused.groups = ceil_div(fused.along.count, FusedBlocks<In, Tap>::kParts);
      const Grid grid{layout.boxes * fused.groups * fused.across.count, fused.fft.threads(),
                      fused_shared_bytes(fused.fft)};
      const bool launched = try_launch(stream, grid, kernel_for<In, Tap>(fused.fft), fused);
      REFOCAL_CHECK(launched);
    }
  });
}

}  // namespace refocal::cuda
