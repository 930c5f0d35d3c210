#include "stages/demodulate/demodulate.hpp"

#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "ops/chunk_box.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/fft/band_filter.hpp"
#include "ops/for_each_row.hpp"
#include "ops/stateless_step.hpp"
#include "pipeline/colour_check.hpp"
#include "pipeline/options/band_option.hpp"
#include "pipeline/options/boundary_option.hpp"
#include "stages/demodulate/carrier_kernels.hpp"
#include "stages/demodulate/carrier_search.hpp"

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

StageResult lower_demodulate(const Variable& input, const Options& options, GraphBuilder& builder) {
  refuse_colour_in(options["axes"], input, builder);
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

  const Boundary boundary = read_boundary(options);
  const Value* const given = options.find("carrier");
  ReadingArray reading = carrier_along(listed, input.axes.size());
  const ArrayId carrier =
      given != nullptr ? given_carrier(*given, reading, builder)
                       : find_carrier(input.array, radius, axes, entries, boundary == Boundary::circular, builder);
  reading.array = carrier;
  ArrayId field = builder.to_complex(input.array);
  const ArraySpec spec = builder.spec(field);
  // Before the shift an offset is still constant, so it makes no step where an axis is extended.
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
    return text(R"(the carrier's frequency along each of `axes`, in cycles per sample. `"auto"` [finds )"
                "it](demodulate.md#finding-the-carrier) as the strongest peak in the first frame's spectrum "
                "that is further than `radius` from 0. A real signal has two such peaks, and the one chosen "
                R"(has a positive frequency along the {} of `axes`. `"reference.carrier"` takes what an earlier )"
                "stage named reference has found",
                which);
  };
  return {
      .type = "demodulate",
      .group = "Filtering",
      .summary = "Shifts a carrier frequency to 0, and keeps the band around it.",
      .help =
          "Along two axes, it extracts the complex field from an off-axis hologram. Along one axis, it turns RF "
          "signals into I/Q.",
      .result = "complex, and of the input's shape",
      .readings = {{"carrier", "cycles/sample",
                    R"(the frequency that `carrier = "auto"` found along each of `axes`, in cycles per sample)"}},
      .options =
          {
              {.name = "axes",
               .kind = axes,
               .help = "the axes along which the carrier oscillates. There may be one, two or three",
               .fallback = Value::list_of({-2, -1})},
              {.name = "carrier",
               .kind = signed_per_axis,
               .help = carrier_help("first"),
               .matlab_help = carrier_help("last"),
               .fallback = Value::of("auto"),
               .takes_reading = true},
              {.name = "radius",
               .kind = positive,
               .help = "the radius of the band to keep around the carrier, in cycles per sample",
               .required = true},
              {.name = "taper",
               .kind = number,
               .help = R"(the width of the band's soft edge, which lies inside `radius`. `"auto"` is a quarter of )"
                       "`radius`",
               .fallback = Value::of("auto")},
              boundary_option(Boundary::symmetric,
                              "how the carrier's envelope [continues beyond the edges](demodulate.md#edges)"),
          },
      .positional = {"radius"},
      .example = {"carrier = \"auto\"\nradius = 0.1\n"},
      .see_also = {"focus", "bandpass"},
      .lower = lower_demodulate,
  };
}

}  // namespace refocal
