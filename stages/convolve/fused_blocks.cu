#include <cuda_pipeline_primitives.h>

#include <bit>

#include "engine/core/error.hpp"
#include "ops/fft/block_fft.cuh"
#include "ops/shared_launch.cuh"
#include "stages/convolve/block_cells.cuh"
#include "stages/convolve/fused_blocks.hpp"

namespace refocal::cuda {
namespace {

constexpr int kWarpLanes = 32;
static_assert(BlockFft::kHeld == kCellSamples && BlockFft::kHeld == kSamplesPerMask);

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

/// Adds the values of each group of `lanes` neighbours.
__device__ float warp_sum(float value, int lanes) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

/// Where a thread block's samples begin, among the chunk's samples and its outputs.
struct BlockStart {
  WindowedLayout::Offsets box;
  Index along = 0;
  Index across = 0;
  /// The number of the first part's block.
  Index block = 0;
};

/// What a thread block's warps tell each other. It lies in shared memory, after the transforms' own.
struct alignas(16) SharedState {
  struct OfWarp {
    float sample_peak;
    float output_peak;
    float output_energy;
  };

  BlockStart start;
  std::array<OfWarp, kWarpLanes> warps{};
};

/// After it come each thread's cell in each part, and then a word for each thread's slots.
int fused_shared_bytes(const BlockFft& fft, int parts) {
  return fft.shared_bytes() + int{sizeof(SharedState)} +
         fft.threads() * (parts * int{sizeof(CellMoments)} + int{sizeof(unsigned)});
}

/// One of the two axes of a block. The first transform goes along y, or along x if there is no y.
struct BlockSide {
  WindowedAxis axis;
  int step = 1;
  Index count = 1;
};

template <class In, class Out>
struct FusedCall {  // NOLINT(*-member-init): BlockFft has no default, so it is always given.
  WindowedLayout layout;
  const In* input;
  Out* output;
  Blocks blocks;
  RoundingModel<float> rounding;
  BlockSide along;
  BlockSide across;
  BlockFft fft;
  const Complex<float>* gains = nullptr;
  const CellProbe* cell_probes = nullptr;
  int cell_probe_count = 0;
  std::uint16_t* masks = nullptr;
  /// The number of thread blocks along the first axis.
  Index groups = 0;
};

template <class In, class Out>
struct FusedBlocks {  // NOLINT(*-member-init): BlockFft has no default, so it is always given.
  /// Two real blocks, one after the other along the first axis, make a complex one.
  static constexpr int kParts = kIsComplex<Out> ? 1 : 2;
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

  [[nodiscard]] __device__ SharedState::OfWarp& own_warp() const { return state().warps[threadIdx.x / kWarpLanes]; }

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
    own_warp().output_energy = warp_sum(energy, kWarpLanes);
    __syncthreads();
    const int warps = fft.threads() / kWarpLanes;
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

/// The sides of the commonest blocks are constants, which makes faster code. With none, they are the call's.
template <class In, class Out, int kSizeBits = 0, int kLineBits = 0>
__global__ void __launch_bounds__(BlockFft::kMaxThreads) filter_blocks(REFOCAL_IN_PLACE const FusedCall<In, Out> call) {
  const BlockFft fft = kSizeBits > 0 ? BlockFft(kSizeBits, kLineBits) : call.fft;
  const FusedBlocks<In, Out> blocks{call, fft};
  BlockFft::Held held = blocks.gather();
  blocks.filter(held);
  blocks.finish(held);
}

template <class In, class Out>
struct FusedBank {
  std::array<FusedCall<In, Out>, kFiltersAtOnce> calls;
  int count;
};

/// A thread keeps its part of the samples' spectrum in registers, and each filter starts from that.
template <class In, class Out, int kSizeBits>
__global__ void __launch_bounds__(BlockFft(kSizeBits, 0).threads(), 512 / BlockFft(kSizeBits, 0).threads())
    filter_bank_blocks(REFOCAL_IN_PLACE const FusedBank<In, Out> bank) {
  const BlockFft fft(kSizeBits, 0);
  BlockFft::Held spectrum = FusedBlocks<In, Out>{bank.calls[0], fft}.gather();
  fft.forward(spectrum);
#pragma unroll 1
  for (int filter = 0; filter < bank.count; ++filter) {
    const FusedBlocks<In, Out> blocks{bank.calls[filter], fft};
    if (filter > 0) blocks.inherit_samples(bank.calls[0].blocks);
    BlockFft::Held held = spectrum;
    blocks.apply_gains(held);
    fft.forward(held);
    conjugate(held);
    blocks.finish(held);
  }
}

template <class In, class Out>
auto kernel_for(const BlockFft& fft) -> void (*)(FusedCall<In, Out>) {
  const auto is = [&](int size, int lines) { return fft.size() == size && fft.lines() == lines; };
  if (is(64, 64)) return filter_blocks<In, Out, 6, 6>;
  if (is(128, 128)) return filter_blocks<In, Out, 7, 7>;
  if (is(1024, 1)) return filter_blocks<In, Out, 10, 0>;
  if (is(2048, 1)) return filter_blocks<In, Out, 11, 0>;
  if (is(4096, 1)) return filter_blocks<In, Out, 12, 0>;
  return filter_blocks<In, Out>;
}

int log2_of(Index size) { return std::countr_zero(static_cast<std::uint64_t>(size)); }

template <class In, class Out>
FusedCall<In, Out> fused_call(const FusedFilter& filter) {
  const BlocksCall& call = filter.call;
  const WindowedLayout& layout = call.filter.layout;
  const BlockAxis& y = call.blocks.grid.y;
  const BlockAxis& x = call.blocks.grid.x;
  FusedCall<In, Out> fused{.layout = layout,
                           .input = reinterpret_cast<const In*>(call.filter.input),
                           .output = reinterpret_cast<Out*>(call.filter.output),
                           .blocks = call.blocks,
                           .rounding = call.rounding.as<float>(),
                           .along = {layout.y, static_cast<int>(y.step), y.count},
                           .across = {layout.x, static_cast<int>(x.step), x.count},
                           .fft = {log2_of(y.size), log2_of(x.size)},
                           .gains = filter.gains,
                           .cell_probes = call.cell_probes.data(),
                           .cell_probe_count = static_cast<int>(call.cell_probes.size()),
                           .masks = filter.masks};
  if (y.size == 1) {
    std::swap(fused.along, fused.across);
    fused.fft = {log2_of(x.size), 0};
  }
  fused.groups = ceil_div(fused.along.count, FusedBlocks<In, Out>::kParts);
  return fused;
}

/// Launches a thread block for each block of `call`.
template <class In, class Out, class Argument>
void launch_blocks(refocal::Stream& stream, const FusedCall<In, Out>& call, void (*kernel)(Argument),
                   const Argument& argument) {
  const Grid grid{call.layout.boxes * call.groups * call.across.count, call.fft.threads(),
                  fused_shared_bytes(call.fft, FusedBlocks<In, Out>::kParts)};
  const bool launched = try_launch(stream, grid, kernel, argument);
  REFOCAL_CHECK(launched);
}

}  // namespace

bool holds_fused_block(Index samples) { return fused_shared_bytes({log2_of(samples), 0}, 2) <= max_shared_bytes(); }

void filter_fused_blocks(refocal::Stream& stream, const FusedFilter& filter) {
  filter.call.filter.visit([&]<class In, class Tap>(const FilterChunk<In, Tap>& /*chunk*/) {
    if constexpr (std::is_same_v<RealOf<In>, float>) {
      using Out = Product<In, Tap>;
      const FusedCall<In, Out> call = fused_call<In, Out>(filter);
      launch_blocks(stream, call, kernel_for<In, Out>(call.fft), call);
    }
  });
}

void filter_fused_bank(refocal::Stream& stream, std::span<const FusedFilter> filters) {
  filters.front().call.filter.visit([&]<class In, class Tap>(const FilterChunk<In, Tap>& /*chunk*/) {
    if constexpr (std::is_same_v<RealOf<In>, float>) {
      using Out = Product<In, Tap>;
      const auto call = [&](std::size_t i) { return fused_call<In, Out>(filters[std::min(i, filters.size() - 1)]); };
      const FusedBank<In, Out> bank{{call(0), call(1), call(2), call(3)}, static_cast<int>(filters.size())};
      const int size = bank.calls[0].fft.size();
      const auto kernel = size == 1024   ? filter_bank_blocks<In, Out, 10>
                          : size == 2048 ? filter_bank_blocks<In, Out, 11>
                                         : filter_bank_blocks<In, Out, 12>;
      launch_blocks(stream, bank.calls[0], kernel, bank);
    }
  });
}

}  // namespace refocal::cuda
