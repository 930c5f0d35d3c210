#include "stages/focus/offset.hpp"

#include "ops/reduce/run_reduction.hpp"
#include "ops/scratch.hpp"
#include "ops/stateless_step.hpp"
#include "stages/focus/offset_kernels.hpp"

namespace refocal {
namespace {

/// It takes whole traces, as the transform after it does, and so needs no pass of its own.
class SubtractTraceMeans final : public StatelessStep {
 public:
  explicit SubtractTraceMeans(const ArraySpec& traces) : StatelessStep(sign(traces)) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return carved_bytes(traces_of(tile) * Index{sizeof(TraceMean<double>)}) +
           ReductionLayout::scratch_bytes<double>(element_count(tile));
  }

 private:
  static Signature sign(const ArraySpec& traces) {
    Signature signature = Signature::elementwise("subtract each trace's mean", traces.shape, traces.dtype);
    signature.domain.back().divisible = false;
    signature.position_free = true;
    return signature;
  }

  static Index traces_of(const Shape& tile) { return element_count(tile, 0, tile.size() - 1); }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Index traces = traces_of(shape_of(launch.domain));
    const Index samples = launch.domain.back().size;
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      std::span<std::byte> scratch = launch.scratch;
      auto* const means = carve<TraceMean<Real>>(scratch, traces);
      const Real* const from = launch.inputs[0].as<Real>();
      run_reduction(stream, {traces, samples}, TraceMeanReduction<Real>{from, samples, means}, scratch);
      for_each_row(stream, traces, samples,
                   SubtractMeanKernel<Real>{from, samples, means, launch.outputs[0].as<Real>()});
    });
  }
};

}  // namespace

ArrayId prepare_traces(ArrayId traces, const Options& options, GraphBuilder& builder) {
  const ArrayId samples = builder.to_working(traces);
  const ArraySpec spec = builder.spec(samples);
  if (!options["demean"].flag || spec.dtype.complex) return samples;
  return builder.apply(std::make_shared<SubtractTraceMeans>(spec), {samples});
}

}  // namespace refocal
