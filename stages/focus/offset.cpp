#include "stages/focus/offset.hpp"

#include "ops/axis_lists.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/reduce/reduce_step.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "ops/scratch.hpp"
#include "ops/stateless_step.hpp"
#include "stages/focus/offset_cuda.hpp"
#include "stages/focus/offset_kernels.hpp"

namespace refocal {
namespace {

/// It takes whole traces, as the transform after it does, and so needs no pass of its own.
class SubtractBaselines final : public StatelessStep {
 public:
  explicit SubtractBaselines(const ArraySpec& traces) : StatelessStep(sign(traces)) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    const TraceLines<double> cut{nullptr, std::max<Index>(tile.back(), 1), parts()};
    const Index lines = traces_of(tile) * parts();
    return carved_bytes(lines * cut.blocks * Index{sizeof(BlockMoments)}) +
           carved_bytes(lines * Index{sizeof(Baseline<double>)}) +
           ReductionLayout::scratch_bytes<BlockReduction<double>::Total>(element_count(tile) * parts());
  }

 private:
  static Signature sign(const ArraySpec& traces) {
    Signature signature = Signature::elementwise("subtract each trace's baseline", traces.shape, traces.dtype);
    signature.domain.back().divisible = false;
    signature.position_free = true;
    return signature;
  }

  static Index traces_of(const Shape& tile) { return element_count(tile, 0, tile.size() - 1); }
  [[nodiscard]] Index parts() const { return signature().outputs[0].dtype.complex ? 2 : 1; }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Index traces = traces_of(shape_of(launch.domain));
    const Index count = traces * parts();
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      const TraceLines<Real> lines{launch.inputs[0].as<Real>(), launch.domain.back().size, parts()};
      auto* const to = launch.outputs[0].as<Real>();
      if constexpr (kBuiltWithCuda) {
        if (stream.backend() == Backend::cuda && lines.samples <= cuda::kMaxFusedTraceSamples)
          return cuda::subtract_baselines(stream, traces, lines, to);
      }
      std::span<std::byte> scratch = launch.scratch;
      auto* const moments = carve<BlockMoments>(scratch, count * lines.blocks);
      auto* const baselines = carve<Baseline<Real>>(scratch, count);
      run_reduction(stream, {count * lines.blocks, lines.block_size(0)}, BlockReduction<Real>{lines, moments}, scratch);
      run_reduction(stream, {count, lines.blocks}, BaselineReduction<Real>{lines, moments, baselines}, scratch);
      for_each_row(stream, traces, lines.samples, SubtractBaselineKernel<Real>{lines, baselines, to});
    });
  }
};

/// Whether a constant in complex samples stands for a frequency other than 0. It does if that frequency was mixed down
/// to 0, or if the band was undersampled and holds a multiple of the rate.
bool is_constant_signal(const Sampling& sampling) {
  const double middle = (sampling.band.low + sampling.band.high) / 2;
  const double alias = sampling.rate * std::round(middle / sampling.rate);
  return sampling.carrier != 0 || (alias != 0 && sampling.band.low < alias && alias < sampling.band.high);
}

}  // namespace

ArrayId prepare_traces(ArrayId traces, const Sampling& sampling, GraphBuilder& builder) {
  const ArrayId samples = builder.to_working(traces);
  const ArraySpec spec = builder.spec(samples);
  if (!sampling.demean || (spec.dtype.complex && is_constant_signal(sampling))) return samples;
  if (builder.later_cancellation != Cancellation::deep)
    return builder.apply(std::make_shared<SubtractBaselines>(spec), {samples});
  // The baseline's weights change from frame to frame, which a clutter filter would take for flow. The mean is linear.
  const std::size_t time = spec.rank() - 1;
  const ArrayId means = builder.apply(make_reduction("mean", ReduceOp::mean, spec, {time}), {samples});
  return builder.apply(make_combine("subtract", Combination::subtract, spec, axis_run(0, time)), {samples, means});
}

}  // namespace refocal
