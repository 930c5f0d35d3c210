#include "ops/for_each_row.hpp"
#include "stages/convolve/overlap_save_kernels.hpp"
#include "stages/convolve/scatter.hpp"

namespace refocal::cpu {
namespace {

/// Neighbouring outputs are probed together, in vectors.
constexpr Index kRun = 32;

/// A row kernel, whose rows are the rows of outputs of all blocks.
template <class In, class Tap>
class RowScatter {
 public:
  using Real = RealOf<In>;
  using Out = Product<In, Tap>;

  RowScatter(const BlockedChunk<In, Tap>& blocked, const Out* results) : blocked_(blocked), results_(results) {}

  void operator()(Index row, Index first, Index end) const {
    const BlockGrid& grid = blocked_.blocks.grid;
    const WindowedLayout& layout = blocked_.chunk.layout;
    Index block = row;
    const Index y = take_digit(block, grid.y.step);
    const Index z = take_digit(block, grid.z.step);
    if (load_relaxed(blocked_.blocks.records[block].failed) != 0) return;
    const Site start = grid.corner_of(block, layout).moved(z, y, 0);
    if (start.z >= layout.z.outputs || start.y >= layout.y.outputs) return;
    const Real threshold = threshold_of(blocked_, block);
    if (!is_finite(threshold)) return blocked_.blocks.flag(block, &BlockRecord::failed);

    const Out* const line = results_ + ((block * grid.z.size + z) * grid.y.size + y) * grid.x.size;
    Out* const target = blocked_.chunk.output + start.output_offset(layout);
    const Index stride = layout.x.output_stride;
    end = std::min(end, layout.x.outputs - start.x);
    int uncertain = 0;
    for (Index x = first; x < end; ++x) {
      target[x * stride] = line[x];
      uncertain |= size_of(line[x]) < threshold ? 1 : 0;
    }
    for (Index x = first; uncertain != 0 && x < end; x += kRun) {
      if (!verify_run(block, start.moved(0, 0, x), line + x, std::min(kRun, end - x), threshold)) return;
    }
  }

 private:
  using Weights = std::array<Real, kRun>;

  /// Verifies the uncertain outputs of a run. Returns false once the block has failed.
  bool verify_run(Index block, const Site& start, const Out* values, Index count, Real threshold) const {
    Weights weights;  // NOLINT(*-member-init)
    weights.fill(threshold);
    for (Index i = 0; i < count; ++i) weights[i] = size_of(values[i]) < threshold ? 0 : threshold;
    const auto any_uncertain = [&] {
      int uncertain = 0;
      for (const Real weight : weights) uncertain |= weight < threshold ? 1 : 0;
      return uncertain != 0;
    };
    const auto is_clipped = [&](Index i) { return Footprint(blocked_.chunk, start.moved(0, 0, i)).is_clipped(); };
    const In* const origin = dense_origin(start);
    bool near_edge = false;
    for (int first = 0; first < blocked_.probe_count && !near_edge; first += kProbesAtOnce) {
      if (!any_uncertain()) return true;
      for (int i = first; i < first + kProbesAtOnce; ++i) add_probe(blocked_.probes[i], start, origin, count, weights);
      near_edge =
          first + kProbesAtOnce == kProbesNearAnEdge && origin == nullptr && (is_clipped(0) || is_clipped(count - 1));
    }
    for (Index i = 0; i < count; ++i) {
      if (weights[i] < threshold && !sum_if_light(block, start.moved(0, 0, i), threshold)) return false;
    }
    return true;
  }

  /// It is kept out of line, since it is rare and the caller is compiled for several processors.
  [[gnu::noinline]] [[nodiscard]] bool sum_if_light(Index block, const Site& site, Real threshold) const {
    return Footprint(blocked_.chunk, site).sum_if_light(threshold, blocked_.probes[0], [&](int cost) {
      return blocked_.blocks.spend(block, cost);
    });
  }

  /// The first sample under a run, if all of them lie in order and in dense rows.
  [[nodiscard]] const In* dense_origin(const Site& start) const {
    const WindowedLayout& layout = blocked_.chunk.layout;
    Index origin = start.box.input;
    const auto is_inside = [&](const WindowedAxis& axis, Index first, Index outputs) {
      const auto samples = static_cast<int>(outputs + axis.taps - 1);
      const WindowedAxis::Stretch stretch = axis.stretch(first, samples);
      origin += stretch.origin;
      return stretch.end - stretch.begin == samples;
    };
    const bool dense = layout.x.input_stride == 1 && is_inside(layout.x, start.x, kRun) &&
                       is_inside(layout.y, start.y, 1) && is_inside(layout.z, start.z, 1);
    return dense ? blocked_.chunk.input + origin : nullptr;
  }

  void add_probe(const Probe<Real>& probe, const Site& start, const In* origin, Index count, Weights& weights) const {
    const Real magnitude = probe.magnitude;
    if (origin == nullptr) {
      return for_each_sample(blocked_.chunk, start.moved(probe.z, probe.y, probe.x), count, Columns(0, count, 1),
                             [&](Index i, In sample) { weights[i] += size_of(sample) * magnitude; });
    }
    const WindowedLayout& layout = blocked_.chunk.layout;
    const In* const samples = origin + probe.z * layout.z.input_stride + probe.y * layout.y.input_stride + probe.x;
    for (Index i = 0; i < kRun; ++i) weights[i] += size_of(samples[i]) * magnitude;
  }

  BlockedChunk<In, Tap> blocked_;
  const Out* results_;
};

}  // namespace

void scatter_blocks(refocal::Stream& stream, const BlocksCall& call, const std::byte* results) {
  dynamic_cast<Stream&>(stream).post([call, results](Executor& executor) {
    constexpr Index kOutputsPerTask = 16 * kKiB;
    const BlockGrid& grid = call.blocks.grid;
    call.visit([&]<class In, class Tap>(const BlockedChunk<In, Tap>& blocked) {
      for_each_segment(executor, grid.count * grid.z.step * grid.y.step, grid.x.step, kOutputsPerTask,
                       RowScatter<In, Tap>(blocked, reinterpret_cast<const Product<In, Tap>*>(results)));
    });
  });
}

}  // namespace refocal::cpu
