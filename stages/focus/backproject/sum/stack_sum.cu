#include "engine/backends/cuda/kernel.cuh"
#include "stages/focus/backproject/sum/gather_warp.cuh"
#include "stages/focus/backproject/sum/tensor_warp.cuh"

namespace refocal {
namespace backproject {
namespace {

constexpr int kWarps = kStackThreads / cuda::kWarp;

/// Bit f is set if a trace has a NaN or Inf in frame f of a group.
template <int kFrames>
__device__ std::uint64_t spoilt_frames(const Stacks& stacks, Index group, Index trace) {
  const Index first_frame = group * kFrames;
  const std::uint32_t* const words = stacks.spoilt + first_frame / kStackFrames * stacks.traces + trace;
  const std::uint64_t high = kFrames > kStackFrames ? words[stacks.traces] : 0;
  return (high << kStackFrames | words[0]) >> first_frame % kStackFrames;
}

/// What a block keeps in shared memory, so that its registers are left for the sums.
template <class Warp, class Paths>
struct BlockState {
  typename Warp::Notes notes[kWarps];
  /// For the traces in hand, of which each thread prepares one.
  typename Paths::Delays delays[kStackThreads];
  std::uint64_t spoilt_traces[kStackThreads];
  /// For each thread's pixel: its offset in an image, or -1 outside, and the frames in which it sees a NaN or Inf.
  Index offsets[kStackThreads];
  std::uint64_t spoilt_pixels[kStackThreads];
  float scales[Warp::kFrames];
  double middle[3];
};

/// Prepares this thread's trace, and returns whether any of the block's has a NaN or Inf. It synchronises the block.
template <class Warp, class Paths>
__device__ bool prepare_traces(const Sum<float, Paths>& call, const Stacks& stacks, Index group, int first, int count,
                               BlockState<Warp, Paths>& state) {
  __syncthreads();
  const int own = first + min(static_cast<int>(threadIdx.x), count - 1);
  auto delays = call.paths.delays_of(own, {state.middle[0], state.middle[1], state.middle[2]}, call.lookup);
  // A batch may run past the last trace, or hold one that sees none of the tile. Such a trace gets an empty record.
  if (threadIdx.x >= count || delays.anchor.visibility == Visibility::none) {
    delays.anchor.visibility = Visibility::none;
    delays.anchor.first = std::numeric_limits<typename Paths::Length>::infinity();
  }
  state.delays[threadIdx.x] = delays;
  const std::uint64_t spoilt = state.spoilt_traces[threadIdx.x] = spoilt_frames<Warp::kFrames>(stacks, group, own);
  return __syncthreads_or(spoilt != 0) != 0;
}

/// Finds a pixel's echoes in a batch of traces. It asks for all paths before it uses any, which hides a table's
/// latency.
template <int kBatch, class Paths>
__device__ std::array<Echo<float>, kBatch> find_echoes(const Sum<float, Paths>& call,
                                                       const typename Paths::template Pixels<1>& pixel,
                                                       const typename Paths::Delays* delays) {
  std::array<typename Paths::Length, 1> remainders[kBatch];
  std::array<typename Paths::Length, 1> gains[kBatch];
#pragma unroll
  for (int i = 0; i < kBatch; ++i)
    remainders[i] = pixel.template remainders<Visibility::part>(call.paths, delays[i], gains[i]);
  std::array<Echo<float>, kBatch> echoes{};
#pragma unroll
  for (int i = 0; i < kBatch; ++i) {
    echoes[i] = Echo<float>::at<Visibility::part>(remainders[i][0], delays[i].anchor, call.rates);
    if constexpr (Paths::kHasGains) echoes[i].phasor = echoes[i].phasor * static_cast<float>(gains[i][0]);
  }
  return echoes;
}

}  // namespace

template <class Warp, class Paths>
REFOCAL_ON_GPU void SumGroups<Warp, Paths>::operator()() const {
  __shared__ BlockState<Warp, Paths> state;
  const Tiling& tiling = call.tiling;
  const Place corner = tiling.corner(blockIdx.x % tiling.tiles());
  if (!Warp::kCanRun || !tiling.holds(corner)) return;
  const Index group = first_group + blockIdx.x / tiling.tiles();
  const Index first_frame = group * Warp::kFrames;
  const Point middle = call.paths.point_at(tiling, tiling.middle(corner));
  const Place place = tiling.moved(corner, threadIdx.x);
  typename Paths::template Pixels<1> pixel;
  pixel.place(0, call.paths, tiling, place, middle);
  state.offsets[threadIdx.x] = threadIdx.x < tiling.tile_pixels() && tiling.holds(place) ? tiling.offset(place) : -1;
  state.spoilt_pixels[threadIdx.x] = 0;
  if (threadIdx.x == 0) memcpy(state.middle, &middle, sizeof middle);
  if (threadIdx.x < Warp::kFrames)
    state.scales[threadIdx.x] =
        ldexpf(1, -scale_exponent(stacks.peaks[first_frame + threadIdx.x]) - Warp::kWeightExponent);

  Warp warp(stacks, group, call.mask, state.notes[threadIdx.x / cuda::kWarp]);
  for (int first = 0; first < call.trace_count; first += kStackThreads) {
    const int count = min(static_cast<int>(call.trace_count) - first, kStackThreads);
    const bool any_spoilt = prepare_traces(call, stacks, group, first, count, state);
    for (int batch = 0; batch < count; batch += Warp::kBatch) {
      const auto* const delays = state.delays + batch;
      if (!__any_sync(~0U, delays[threadIdx.x % Warp::kBatch].anchor.visibility != Visibility::none)) continue;
      const auto echoes = find_echoes<Warp::kBatch>(call, pixel, delays);
      if (any_spoilt) {
#pragma unroll
        for (int i = 0; i < Warp::kBatch; ++i)
          state.spoilt_pixels[threadIdx.x] |= echoes[i].counts ? state.spoilt_traces[batch + i] : 0;
      }
      warp.add(first + batch, echoes);
    }
  }
  __syncthreads();
  warp.for_each_sum([&](int lane) {
    const unsigned thread = threadIdx.x / cuda::kWarp * cuda::kWarp + lane;
    return [&, offset = state.offsets[thread], spoilt = state.spoilt_pixels[thread]](int frame, Complex<float> sum) {
      const float scale = (spoilt >> frame & 1U) != 0 ? std::numeric_limits<float>::quiet_NaN() : state.scales[frame];
      if (offset >= 0 && first_frame + frame < call.frames) call.store(first_frame + frame, offset, sum * scale);
    };
  });
}

}  // namespace backproject

#define REFOCAL_STACK_SUMS(Paths)                                                                \
  REFOCAL_KERNEL(backproject::SumGroups<backproject::GatherWarp, backproject::Paths>);           \
  REFOCAL_KERNEL(backproject::SumGroups<backproject::TensorWarp<1, false>, backproject::Paths>); \
  REFOCAL_KERNEL(backproject::SumGroups<backproject::TensorWarp<2, false>, backproject::Paths>); \
  REFOCAL_KERNEL(backproject::SumGroups<backproject::TensorWarp<2, true>, backproject::Paths>)

REFOCAL_STACK_SUMS(StraightPaths<float>);
REFOCAL_STACK_SUMS(TabulatedPaths<float>);
REFOCAL_STACK_SUMS(TabulatedPaths<double>);

}  // namespace refocal
