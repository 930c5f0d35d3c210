#include <cstdlib>

#include "stages/focus/backproject/sum/gather_warp.cuh"
#include "stages/focus/backproject/sum/tensor_warp.cuh"

namespace refocal::backproject {
namespace {

constexpr int kThreads = 1 << kStackTileBits;
constexpr int kWarps = kThreads / cuda::kWarp;

/// Bit f is set if a trace has a NaN or Inf in frame f of a group.
template <int kFrames>
__device__ std::uint64_t spoilt_frames(const Stacks& stacks, Index group, Index trace) {
  const Index first_frame = group * kFrames;
  const std::uint32_t* const words = stacks.spoilt + first_frame / kStackFrames * stacks.traces + trace;
  const std::uint64_t high = kFrames > kStackFrames ? words[stacks.traces] : 0;
  return (high << kStackFrames | words[0]) >> first_frame % kStackFrames;
}

/// A block sums a tile in one group of frames. Each thread finds the echoes of one pixel in a batch of traces, and its
/// warp then adds those for all the frames.
template <class Warp, class Paths>
__global__ void __launch_bounds__(kThreads, Warp::kWarpsPerMultiprocessor / kWarps)
    sum_groups(REFOCAL_IN_PLACE const Sum<float, Paths> call, REFOCAL_IN_PLACE const Stacks stacks, Index first_group) {
  using Length = typename Paths::Length;
  __shared__ typename Paths::Delays delays[kThreads];
  __shared__ std::uint64_t spoilt[kThreads];
  __shared__ typename Warp::Notes notes[kWarps];
  const Tiling& tiling = call.tiling;
  const Place corner = tiling.corner(blockIdx.x % tiling.tiles());
  if (!Warp::kCanRun || !tiling.holds(corner)) return;
  const Index group = first_group + blockIdx.x / tiling.tiles();
  typename Paths::template Pixels<1> pixel;
  const auto middle = [&] {
    return call.paths.point_at(tiling, tiling.middle(tiling.corner(blockIdx.x % tiling.tiles())));
  };
  __shared__ Point shared_middle;
  if (threadIdx.x == 0) shared_middle = middle();
  __syncthreads();
  pixel.place(0, call.paths, tiling, tiling.moved(corner, threadIdx.x), shared_middle);
  __shared__ Index offsets[kThreads];
  const Place place = tiling.moved(corner, threadIdx.x);
  offsets[threadIdx.x] = threadIdx.x < tiling.tile_pixels() && tiling.holds(place) ? tiling.offset(place) : -1;
  __shared__ std::uint64_t spoilt_here[kThreads];
  spoilt_here[threadIdx.x] = 0;
  Warp warp(stacks, group, call.mask, notes[threadIdx.x / cuda::kWarp]);
  const int traces = static_cast<int>(call.trace_count);
  for (int first = 0; first < traces; first += kThreads) {
    const int count = min(traces - first, kThreads);
    __syncthreads();
    // A batch that runs past the last trace finds that it sees nothing.
    const int own = first + min(static_cast<int>(threadIdx.x), count - 1);
    typename Paths::Delays found = call.paths.delays_of(own, shared_middle, call.lookup);
    if (threadIdx.x >= count || found.anchor.visibility == Visibility::none) {
      found.anchor.visibility = Visibility::none;
      found.anchor.first = std::numeric_limits<Length>::infinity();
    }
    delays[threadIdx.x] = found;
    spoilt[threadIdx.x] = spoilt_frames<Warp::kFrames>(stacks, group, own);
    const bool any_spoilt = __syncthreads_or(spoilt[threadIdx.x] != 0) != 0;
    for (int batch = 0; batch < count; batch += Warp::kBatch) {
      const bool may_see = delays[batch + threadIdx.x % Warp::kBatch].anchor.visibility != Visibility::none;
      if (!__any_sync(~0U, may_see)) continue;
      // All of the batch's paths are asked for before any is used, which hides the latency of tables.
      std::array<Length, 1> remainders[Warp::kBatch];
      std::array<Length, 1> gains[Warp::kBatch];
#pragma unroll
      for (int i = 0; i < Warp::kBatch; ++i)
        remainders[i] = pixel.template remainders<Visibility::part>(call.paths, delays[batch + i], gains[i]);
      unsigned seen = 0;
#pragma unroll
      for (int i = 0; i < Warp::kBatch; ++i) {
        auto echo = Echo<float>::at<Visibility::part>(remainders[i][0], delays[batch + i].anchor, call.rates);
        if constexpr (Paths::kHasGains) echo.phasor = echo.phasor * static_cast<float>(gains[i][0]);
        seen |= echo.counts ? 1U << i : 0;
        warp.note(first + batch + i, echo);
      }
      for (; any_spoilt && seen != 0; seen &= seen - 1) spoilt_here[threadIdx.x] |= spoilt[batch + __ffs(seen) - 1];
      warp.add_noted();
    }
  }
  __shared__ float scales[Warp::kFrames];
  if (threadIdx.x < Warp::kFrames)
    scales[threadIdx.x] =
        ldexpf(1, -scale_exponent(stacks.peaks[group * Warp::kFrames + threadIdx.x]) - Warp::kWeightExponent);
  __syncthreads();
  warp.for_each_sum([&](int lane) {
    const unsigned thread = threadIdx.x / cuda::kWarp * cuda::kWarp + lane;
    return [&, offset = offsets[thread], bad = spoilt_here[thread]](int frame, Complex<float> sum) {
      const float scale = (bad >> frame & 1U) != 0 ? std::numeric_limits<float>::quiet_NaN() : scales[frame];
      if (offset >= 0 && group * Warp::kFrames + frame < call.frames)
        call.store(group * Warp::kFrames + frame, offset, sum * scale);
    };
  });
}

template <class Warp, class Paths>
void launch(Stream& stream, const Sum<float, Paths>& call, const Stacks& stacks, Index first_group, Index end_group) {
  const Index tiles = call.tiling.tiles();
  const Index groups_at_once = cuda::grid_for(std::numeric_limits<Index>::max()) / tiles;
  REFOCAL_CHECK(groups_at_once > 0);
  for (Index group = first_group; group < end_group; group += groups_at_once) {
    const unsigned blocks = cuda::grid_for(tiles * std::min(end_group - group, groups_at_once));
    sum_groups<Warp><<<blocks, kThreads, 0, cuda::handle_of(stream)>>>(call, stacks, group);
    REFOCAL_CUDA(cudaGetLastError());
  }
}

}  // namespace

bool has_tensor_kernels() {
  // A new card may run code that was compiled for an old one.
  constexpr int kFirstWithTensorKernels = 80;
  cudaFuncAttributes attributes{};
  REFOCAL_CUDA(cudaFuncGetAttributes(&attributes, sum_groups<TensorWarp<1, false>, StraightPaths<float>>));
  return attributes.ptxVersion >= kFirstWithTensorKernels && !std::getenv("X_GATHER");
}

template <class Paths>
void sum_stacks(Stream& stream, const Sum<float, Paths>& call, const Stacks& stacks) {
  if (stacks.method == StackMethod::gather)
    return launch<GatherWarp>(stream, call, stacks, 0, ceil_div(call.frames, GatherWarp::kFrames));
  if (stacks.method == StackMethod::two_halves)
    return launch<TensorWarp<2, true>>(stream, call, stacks, 0, stacks.count);
  const Index pairs = std::getenv("X_NARROW") ? 0 : stacks.count / 2;
  launch<TensorWarp<2, false>>(stream, call, stacks, 0, pairs);
  launch<TensorWarp<1, false>>(stream, call, stacks, 2 * pairs, stacks.count);
}

template void sum_stacks(Stream&, const Sum<float, StraightPaths<float>>&, const Stacks&);
template void sum_stacks(Stream&, const Sum<float, TabulatedPaths<float>>&, const Stacks&);
template void sum_stacks(Stream&, const Sum<float, TabulatedPaths<double>>&, const Stacks&);

}  // namespace refocal::backproject
