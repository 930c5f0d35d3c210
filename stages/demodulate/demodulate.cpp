#include "stages/demodulate/demodulate.hpp"

#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "ops/chunk_box.hpp"
#include "ops/counting_step.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/fft/band_filter.hpp"
#include "ops/fft/transform_axes.hpp"
#include "ops/layout/rearrange.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "ops/stateless_step.hpp"
#include "pipeline/options/band_option.hpp"
#include "pipeline/options/boundary_option.hpp"
#include "stages/demodulate/carrier_kernels.hpp"

namespace refocal {
namespace {

/// From a carrier to its wave.
class Wave final : public StatelessStep {
 public:
  Wave(const ArraySpec& frame, CarrierAxes axes) : StatelessStep(sign(frame)), axes_(axes) {}

 private:
  static Signature sign(const ArraySpec& frame) {
    Signature signature = Signature::elementwise("the carrier's wave", frame.shape, frame.dtype);
    signature.inputs = {{AxisUse{}}};
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Box box = box_of(signature(), launch.domain, 0, launch.domain.size());
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      for_each_row(stream, box[0].count * box[1].count, box[2].count,
                   WaveKernel<Real>{box, axes_, launch.inputs[0].as<double>(), launch.outputs[0].as<Complex<Real>>()});
    });
  }

  CarrierAxes axes_;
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

/// A carrier along these axes of an array, as yet without values.
ReadingArray carrier_along(const std::vector<std::size_t>& axes, std::size_t rank) {
  ReadingArray carrier{.name = "carrier"};
  for (const std::size_t axis : axes) {
    carrier.axes.push_back(static_cast<Index>(axis));
    carrier.axes_from_end.push_back(static_cast<Index>(rank - axis));
  }
  return carrier;
}

ArrayId given_carrier(const Value& carrier, const ReadingArray& wanted, GraphBuilder& builder) {
  if (const ReadingArray* const reading = builder.scope.use_reading(carrier)) {
    if (reading->name != wanted.name ||
        (reading->axes != wanted.axes && reading->axes_from_end != wanted.axes_from_end))
      carrier.refuse("the carrier of a stage that has the same axes, in the same order");
    return reading->array;
  }
  const std::size_t count = wanted.axes.size();
  std::vector<double> cycles;
  for (const Value& item : as_items(carrier)) {
    // Band-pass sampling puts a carrier above the sample rate, but not as far as hertz for cycles a sample would.
    constexpr double kMaxCycles = 100;
    if (std::abs(item.number) > kMaxCycles) item.refuse("in cycles a sample: the frequency over the sample rate");
    cycles.push_back(item.number);
  }
  if (cycles.size() != count)
    carrier.fail(text("carrier needs one number for each of axes, but has {} for {}", cycles.size(), count));
  return builder.add_constant({{std::ssize(cycles)}, {Scalar::float64}}, cycles);
}

/// Adds the steps that search the first frame.
ArrayId found_carrier(ArrayId frames, const Value& radius, const std::vector<std::size_t>& axes, CarrierAxes entries,
                      GraphBuilder& builder) {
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
  const ArrayId frame =
      builder.to_complex(builder.apply(make_rearrange("the first frame", input, first_frame), {frames}));
  ArrayId peaks = add_transforms(builder.graph, frame, axis_run(0, axes.size()), FftKind::forward);
  const Shape spectrum = builder.spec(peaks).shape;
  for (std::size_t round = 0; round < axes.size(); ++round)
    peaks = builder.apply(std::make_shared<FindPeaks>(builder.spec(peaks), spectrum, entries, radius.number), {peaks});
  builder.graph.suggest_pass_boundary();
  return peaks;
}

StageResult lower_demodulate(const Variable& input, const Options& options, GraphBuilder& builder) {
  const std::vector<std::size_t> listed = as_axes(options["axes"], builder.spec(input.array).rank());
  if (listed.empty() || listed.size() > 3) options["axes"].refuse("one to three axes");
  std::vector<std::size_t> axes = listed;
  std::ranges::sort(axes);
  CarrierAxes entries{};
  for (const std::size_t axis : listed) {
    entries.of_entry.at(entries.count++) = 3 - static_cast<int>(axes.end() - std::ranges::find(axes, axis));
  }
  const Value& radius = options["radius"];
  if (radius.number > 1) radius.refuse("in cycles a sample, and at most 1");
  const Band band{-radius.number, radius.number, read_taper(options, radius.number / 4, radius.number)};

  const Value* const given = options.find("carrier");
  ReadingArray reading = carrier_along(listed, input.axes.size());
  const ArrayId carrier = given != nullptr ? given_carrier(*given, reading, builder)
                                           : found_carrier(input.array, radius, axes, entries, builder);
  reading.array = carrier;
  ArrayId field = builder.to_complex(input.array);
  const ArraySpec spec = builder.spec(field);
  // Before the shift an offset is still constant, so it makes no step where an axis is extended.
  const Boundary boundary = read_boundary(options);
  if (boundary != Boundary::circular)
    field = add_band_filter(builder.graph, field,
                            {.axes = axes, .band = band, .boundary = boundary, .carrier = {{carrier, entries}}});
  const ArrayId wave =
      builder.apply(std::make_shared<Wave>(ArraySpec{extents_of(spec.shape, axes), spec.dtype}, entries), {carrier});
  field = builder.apply(make_combine("multiply", Combination::multiply, spec, axes), {field, wave});
  if (boundary == Boundary::circular) field = add_band_filter(builder.graph, field, {axes, band});
  if (given != nullptr) return {field, input.axes};
  return {field, input.axes, {std::move(reading)}};
}

}  // namespace

StageType demodulate_stage() {
  using enum Option::Kind;
  const auto carrier_help = [](const char* which) {
    return text(
        R"(in cycles a sample, one for each of `axes`, or an earlier stage's reading, such as `"reference.carrier"`. `"auto"` takes the first frame's strongest bin beyond `radius`, on the positive side of the {} of `axes`)",
        which);
  };
  return {
      .type = "demodulate",
      .group = "Filtering",
      .summary = "Shifts a carrier to frequency 0, and keeps what lies near it.",
      .help = "That takes the sideband of an off-axis hologram, or along one axis turns RF traces into I/Q.",
      .result = "complex, and of the input's shape",
      .readings = {{"carrier", "cycles/sample", R"(what `carrier = "auto"` found, one for each of `axes`)"}},
      .options =
          {
              {.name = "axes", .kind = axes, .help = "one to three", .fallback = Value::list_of({-2, -1})},
              {.name = "carrier",
               .kind = signed_per_axis,
               .help = carrier_help("first"),
               .matlab_help = carrier_help("last"),
               .fallback = Value::of("auto"),
               .takes_reading = true},
              {.name = "radius",
               .kind = positive,
               .help = "of the band that is kept, in cycles a sample",
               .required = true},
              {.name = "taper",
               .kind = number,
               .help = R"(the width of the slope inside `radius`. `"auto"` is a quarter of it)",
               .fallback = Value::of("auto")},
              boundary_option(Boundary::symmetric,
                              "how the carrier's envelope goes on [beyond the edges](stages.md#boundaries)"),
          },
      .positional = {"radius"},
      .example = {"carrier = \"auto\"\nradius = 0.1\n"},
      .see_also = {"focus", "bandpass"},
      .lower = lower_demodulate,
  };
}

}  // namespace refocal
