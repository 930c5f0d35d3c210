#include "stages/demodulate/carrier_search.hpp"

#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "ops/chunk_box.hpp"
#include "ops/counting_step.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/fft/transform_axes.hpp"
#include "ops/for_each_row.hpp"
#include "ops/layout/rearrange.hpp"
#include "ops/reduce/reduce_step.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "ops/stateless_step.hpp"
#include "stages/demodulate/carrier_kernels.hpp"

namespace refocal {
namespace {

class HannWindow final : public StatelessStep {
 public:
  explicit HannWindow(const ArraySpec& frame)
      : StatelessStep(Signature::elementwise("Hann window", frame.shape, frame.dtype)) {}

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    const Box box = box_of(signature(), launch.domain, 0, launch.domain.size());
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      for_each_row(stream, box[0].count * box[1].count, box[2].count,
                   HannKernel<Real>{box, launch.inputs[0].as<Complex<Real>>(), launch.outputs[0].as<Complex<Real>>()});
    });
  }
};

/// One round of PeakReduction, along the last axis of a spectrum or of the peaks that the round before found in it.
class FindPeaks final : public CountingStep {
 public:
  FindPeaks(const ArraySpec& input, Shape spectrum, CarrierAxes axes, double radius)
      : CountingStep(sign(input, axes)), input_(input), spectrum_(std::move(spectrum)), axes_(axes), radius_(radius) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return ReductionLayout::scratch_bytes<PeakReduction<double>::Total>(lines_of(tile) * input_.shape.back());
  }

 private:
  static Signature sign(const ArraySpec& input, CarrierAxes axes) {
    const bool is_last = input.rank() == 1;
    Signature signature =
        is_last ? Signature::elementwise("find the carrier", {axes.count}, {Scalar::float64})
                : Signature::elementwise("find each line's peak", {input.shape.begin(), input.shape.end() - 1},
                                         {Scalar::float64, true});
    if (is_last) signature.domain[0].divisible = false;
    signature.inputs[0].resize(input.rank() - 1);
    signature.inputs[0].emplace_back();
    return signature;
  }

  [[nodiscard]] Index lines_of(const Shape& tile) const { return element_count(tile, 0, input_.rank() - 1); }

  void report(Diagnostics& diagnostics, Index /*count*/) const override {
    diagnostics.fault =
        "demodulate found no carrier, as the first frame is blank or has a NaN or Inf; give carrier, or "
        "select other frames";
  }

  void enqueue(Stream& stream, const Launch& launch, Count* misses) const override {
    const bool is_first = input_.rank() == spectrum_.size();
    const bool is_last = input_.rank() == 1;
    Box box;
    for (std::size_t axis = 0; axis < spectrum_.size(); ++axis) {
      const Interval part = is_first ? launch.inputs[0].region[axis] : Interval{0, 1};
      box.at(box.size() - spectrum_.size() + axis) = {part.begin, part.size, spectrum_[axis]};
    }
    const ConstBlock& from = launch.inputs[0];
    const Block& to = launch.outputs[0];
    visit_precision(input_.dtype.scalar, [&]<class Real>(Real) {
      run_reduction(stream, {lines_of(shape_of(launch.domain)), input_.shape.back()},
                    PeakReduction<Real>{box, axes_, radius_, input_.shape.back(), from.as<Complex<Real>>(),
                                        is_first ? nullptr : from.as<Complex<double>>(),
                                        is_last ? nullptr : to.as<Complex<double>>(), to.as<double>(), misses},
                    launch.scratch);
    });
  }

  ArraySpec input_;
  Shape spectrum_;
  CarrierAxes axes_;
  double radius_;
};

/// Under uneven light a frame's opposite edges differ, and that jump leaks along the axes of its spectrum. The mean
/// goes first, as the window would spread it.
ArrayId windowed(ArrayId frame, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(frame);
  const ArrayId mean = builder.apply(make_reduction("mean", ReduceOp::mean, spec, axis_run(0, spec.rank())), {frame});
  builder.graph.suggest_pass_boundary();
  const ArrayId rest = builder.apply(make_combine("subtract", Combination::subtract, spec, {}), {frame, mean});
  return builder.apply(std::make_shared<HannWindow>(spec), {rest});
}

}  // namespace

ArrayId find_carrier(ArrayId frames, const Value& radius, const std::vector<std::size_t>& axes, CarrierAxes entries,
                     bool is_periodic, GraphBuilder& builder) {
  const ArraySpec input = builder.spec(frames);
  if (input.elements() == 0) radius.fail(R"(carrier = "auto" needs a frame, but the input is empty)");
  double furthest = 0;
  for (const Index size : extents_of(input.shape, axes))
    furthest = std::hypot(furthest, static_cast<double>(size >> 1) / static_cast<double>(size));
  if (radius.number >= furthest) radius.refuse(text("below {:g}, to leave a carrier to find", furthest));

  std::vector<Slice> first_frame = whole_slices(input.shape);
  for (Slice& slice : first_frame) {
    if (!contains(axes, slice.axis)) slice = {.axis = slice.axis, .count = 1, .dropped = true};
  }
  builder.graph.suggest_pass_boundary();
  ArrayId frame = builder.to_complex(builder.apply(make_rearrange("the first frame", input, first_frame), {frames}));
  if (!is_periodic) frame = windowed(frame, builder);
  ArrayId peaks = add_transforms(builder.graph, frame, axis_run(0, axes.size()), FftKind::forward);
  const Shape spectrum = builder.spec(peaks).shape;
  for (std::size_t round = 0; round < axes.size(); ++round)
    peaks = builder.apply(std::make_shared<FindPeaks>(builder.spec(peaks), spectrum, entries, radius.number), {peaks});
  builder.graph.suggest_pass_boundary();
  return peaks;
}

}  // namespace refocal
