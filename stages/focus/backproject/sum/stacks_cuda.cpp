#include <limits>

#include "engine/backends/cuda/launch.hpp"
#include "engine/core/error.hpp"
#include "stages/focus/backproject/sum/stack_kernels.hpp"

namespace refocal::backproject {
namespace {

template <class Warp, class Paths>
void launch_groups(Stream& stream, const Sum<float, Paths>& call, const Stacks& stacks, Index first_group,
                   Index end_group) {
  const Index tiles = call.tiling.tiles();
  const Index groups_at_once = cuda::kMaxGridBlocks / tiles;
  REFOCAL_CHECK(groups_at_once > 0);
  for (Index group = first_group; group < end_group; group += groups_at_once) {
    cuda::launch(stream, {tiles * std::min(end_group - group, groups_at_once), kStackThreads},
                 SumGroups<Warp, Paths>{call, stacks, group});
  }
}

}  // namespace

bool has_tensor_kernels() {
  constexpr int kFirstWithTensorKernels = 80;
  return cuda::compiled_capability() >= kFirstWithTensorKernels;
}

void pack_stacks(Stream& stream, const Complex<float>* tables, Index frames, Index size, const Stacks& stacks) {
  constexpr Index kPieceBytes = 16;
  REFOCAL_CHECK(stacks.packed_bytes() / kPieceBytes <= std::numeric_limits<std::int32_t>::max());
  const auto samples = static_cast<int>(size);
  cuda::clear(stream, stacks.peaks, stacks.notes() * Index{sizeof *stacks.peaks});
  cuda::launch(stream, {ceil_div(frames * stacks.traces, kPackingThreads / cuda::kWarp), kPackingThreads},
               FindPeaks{tables, frames, samples, stacks});
  const cuda::Grid grid{stacks.count * stacks.traces, kPackingThreads};
  using enum StackMethod;
  switch (stacks.method) {
    case half: return cuda::launch(stream, grid, PackStacks<half>{tables, frames, samples, stacks});
    case two_halves: return cuda::launch(stream, grid, PackStacks<two_halves>{tables, frames, samples, stacks});
    case gather: return cuda::launch(stream, grid, PackStacks<gather>{tables, frames, samples, stacks});
  }
}

template <class Paths>
void sum_stacks(Stream& stream, const Sum<float, Paths>& call, const Stacks& stacks) {
  if (stacks.method == StackMethod::gather)
    return launch_groups<GatherWarp>(stream, call, stacks, 0, ceil_div(call.frames, kGatheredFrames));
  if (stacks.method == StackMethod::two_halves)
    return launch_groups<TensorWarp<2, true>>(stream, call, stacks, 0, stacks.count);
  const Index pairs = stacks.count / 2;
  launch_groups<TensorWarp<2, false>>(stream, call, stacks, 0, pairs);
  launch_groups<TensorWarp<1, false>>(stream, call, stacks, 2 * pairs, stacks.count);
}

template void sum_stacks(Stream&, const Sum<float, StraightPaths<float>>&, const Stacks&);
template void sum_stacks(Stream&, const Sum<float, TabulatedPaths<float>>&, const Stacks&);
template void sum_stacks(Stream&, const Sum<float, TabulatedPaths<double>>&, const Stacks&);

}  // namespace refocal::backproject
