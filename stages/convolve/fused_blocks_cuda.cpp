#include <bit>

#include "engine/core/error.hpp"
#include "ops/shared_launch.hpp"
#include "stages/convolve/fused_kernels.hpp"
#include "stages/convolve/verify_kernel.hpp"

namespace refocal::cuda {
namespace {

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
  fused.groups = ceil_div(fused.along.count, FusedCall<In, Out>::kParts);
  return fused;
}

/// Launches a thread block for each block of `call`.
template <class In, class Out, class Kernel>
void launch_blocks(refocal::Stream& stream, const FusedCall<In, Out>& call, const Kernel& kernel) {
  const Grid grid{call.layout.boxes * call.groups * call.across.count, call.fft.threads(),
                  fused_shared_bytes(call.fft, FusedCall<In, Out>::kParts)};
  const bool launched = try_launch(stream, grid, kernel);
  REFOCAL_CHECK(launched);
}

template <class In, class Out>
void launch_filter(refocal::Stream& stream, const FusedCall<In, Out>& call) {
  const auto is = [&](int size, int lines) { return call.fft.size() == size && call.fft.lines() == lines; };
  if (is(64, 64)) return launch_blocks(stream, call, FilterBlocks<In, Out, 6, 6>{call});
  if (is(128, 128)) return launch_blocks(stream, call, FilterBlocks<In, Out, 7, 7>{call});
  if (is(1024, 1)) return launch_blocks(stream, call, FilterBlocks<In, Out, 10>{call});
  if (is(2048, 1)) return launch_blocks(stream, call, FilterBlocks<In, Out, 11>{call});
  if (is(4096, 1)) return launch_blocks(stream, call, FilterBlocks<In, Out, 12>{call});
  launch_blocks(stream, call, FilterBlocks<In, Out>{call});
}

template <class In, class Out>
void launch_bank(refocal::Stream& stream, std::span<const FusedFilter> filters) {
  const auto call = [&](std::size_t i) { return fused_call<In, Out>(filters[std::min(i, filters.size() - 1)]); };
  const std::array calls{call(0), call(1), call(2), call(3)};
  const auto count = static_cast<int>(filters.size());
  switch (calls[0].fft.size()) {
    case 1024: return launch_blocks(stream, calls[0], FilterBankBlocks<In, Out, 10>{calls, count});
    case 2048: return launch_blocks(stream, calls[0], FilterBankBlocks<In, Out, 11>{calls, count});
    default: return launch_blocks(stream, calls[0], FilterBankBlocks<In, Out, 12>{calls, count});
  }
}

}  // namespace

bool holds_fused_block(const GpuTraits& gpu, Index samples) {
  return fused_shared_bytes({log2_of(samples), 0}, 2) <= max_shared_bytes(gpu);
}

void filter_fused_blocks(refocal::Stream& stream, const FusedFilter& filter) {
  filter.call.filter.visit([&]<class In, class Tap>(const FilterChunk<In, Tap>& /*chunk*/) {
    if constexpr (std::is_same_v<RealOf<In>, float>) launch_filter(stream, fused_call<In, Product<In, Tap>>(filter));
  });
}

void filter_fused_bank(refocal::Stream& stream, std::span<const FusedFilter> filters) {
  filters.front().call.filter.visit([&]<class In, class Tap>(const FilterChunk<In, Tap>& /*chunk*/) {
    if constexpr (std::is_same_v<RealOf<In>, float>) launch_bank<In, Product<In, Tap>>(stream, filters);
  });
}

void verify_fused_blocks(refocal::Stream& stream, const BlocksCall& call, const std::uint16_t* masks) {
  // A prime, so that the blocks at the ends of traces, which have most to verify, are shared evenly.
  constexpr Index kMaxGrid = 8191;
  const auto samples = static_cast<int>(call.blocks.grid.samples());
  const int threads = std::max(samples / MaskGroup::kSamples, kMinVerifiers);
  const int shared_bytes = samples / kSamplesPerEntry * int{sizeof(std::uint16_t)};
  call.visit([&]<class In, class Tap>(const BlockedChunk<In, Tap>& blocked) {
    if constexpr (std::is_same_v<RealOf<In>, float>) {
      launch(stream, {std::min(call.blocks.grid.count, kMaxGrid), threads, shared_bytes},
             VerifyMasked<In, Tap>{blocked, reinterpret_cast<const MaskGroup*>(masks)});
    }
  });
}

}  // namespace refocal::cuda
