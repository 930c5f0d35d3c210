#include "stages/focus/backproject/backproject.hpp"

#include <cstring>

#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "ops/elementwise/combine.hpp"
#include "pipeline/colour_check.hpp"
#include "stages/focus/backproject/reach.hpp"
#include "stages/focus/backproject/sum_step.hpp"
#include "stages/focus/offset.hpp"
#include "stages/focus/purpose.hpp"

namespace refocal {
namespace backproject {
namespace {

/// Positions in a table are 32-bit numbers, and a table has up to 32 times the samples.
constexpr Index kMaxSamples = Index{1} << 25;

/// A side input with a last axis for the doubles of each record.
template <class Record>
ArrayId add_records(GraphBuilder& builder, Shape shape, const std::vector<Record>& records) {
  shape.push_back(sizeof(Record) / sizeof(double));
  std::vector<double> values(element_count(shape));
  std::memcpy(values.data(), records.data(), values.size() * sizeof(double));
  return builder.add_constant({std::move(shape), {Scalar::float64}}, std::move(values));
}

ArrayId weighted(ArrayId samples, const Geometry& geometry, GraphBuilder& builder) {
  const bool complex = std::ranges::any_of(geometry.weights, [](Number weight) { return weight.imag() != 0; });
  std::vector<double> parts;
  for (const Number weight : geometry.weights) {
    parts.push_back(weight.real());
    if (complex) parts.push_back(weight.imag());
  }
  if (complex) samples = builder.to_complex(samples);
  const ArraySpec traces = builder.spec(samples);
  const ArrayId weights = builder.converted(
      builder.add_constant({geometry.shape, {Scalar::float64, complex}}, std::move(parts)), traces.dtype);
  const std::size_t count = geometry.shape.size();
  return builder.apply(
      make_combine("weights", Combination::multiply, traces, axis_run(traces.rank() - 1 - count, count)),
      {samples, weights});
}

Upsampling read_frequencies(const Options& options, const Geometry& geometry, const Image& image,
                            const ArraySpec& traces, std::vector<std::string>& warnings) {
  const Value& frequency = options["frequency"];
  for (const Option& option : sampling_options(false)) {
    const Value* const given = options.find(option.name);
    // Defaults may have been spelt out, and frequency samples have no offset for demean to take.
    if (given != nullptr && option.kind != Option::Kind::flag && (!option.fallback || given->number != 0)) {
      given->fail(text("{} is for time samples, and frequency for frequency samples; give one kind", option.name));
    }
  }
  const auto [first, last] = as_interval(frequency);
  const Index count = traces.shape.back();
  if ((first == last) != (count == 1)) {
    frequency.fail(
        text("frequency goes from {:g} to {:g} Hz, but a trace has {}", first, last, counted(count, "sample")));
  }
  check_ambiguity(options.all(), geometry, image, (last - first) / static_cast<double>(std::max<Index>(count - 1, 1)),
                  warnings);
  return upsample_frequencies(first, last, count, traces.dtype);
}

std::vector<AxisRole> roles_of_axes(const ArraySpec& traces, std::size_t batch) {
  std::vector<AxisRole> roles{{"summed"}, {"batch"}};
  for (std::size_t axis = 0; axis + 1 < traces.rank(); ++axis)
    roles[axis < batch ? 1 : 0].axes.push_back(static_cast<Index>(axis));
  return roles;
}

/// The first `batch` of the input's axes, and then the image's.
std::vector<Axis> result_axes(std::vector<Axis> axes, std::size_t batch, const Image& image) {
  axes.resize(batch);
  for (std::size_t axis = 0; axis < kGridKeys.size(); ++axis) {
    if (!image.grid.at(axis).shape.empty()) axes.push_back({kGridKeys.at(axis), "m", image.coordinates(axis)});
  }
  axes.resize(batch + image.shape.size());
  return axes;
}

StageResult lower_backproject(const Variable& input, const Options& options, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(input.array);
  const Value& stage = options.all();
  require_axes(stage, "backproject", 1, spec);
  refuse_colour_last(stage, input, builder);
  if (spec.shape.back() == 0 || spec.shape.back() > kMaxSamples) {
    stage.fail(text("a trace must have 1 to {} samples, not {}", kMaxSamples, spec.shape.back()));
  }
  const bool by_frequency = options.find("frequency") != nullptr;
  if (!by_frequency && options.find("sample_rate") == nullptr) {
    stage.fail("backproject needs sample_rate for time samples, or frequency for frequency samples");
  }
  const Geometry geometry = read_geometry(options, builder.loader, spec.shape, builder.warnings);
  const Image image = read_image(options, builder.loader, builder.warnings);

  std::optional<Sampling> sampling;
  if (!by_frequency) sampling = read_sampling(options, spec, builder.warnings);
  ArrayId traces = sampling ? prepare_traces(input.array, *sampling, builder) : builder.to_working(input.array);
  if (!geometry.weights.empty()) traces = weighted(traces, geometry, builder);
  Upsampling upsampling;
  if (!sampling) {
    upsampling = read_frequencies(options, geometry, image, builder.spec(traces), builder.warnings);
    if (geometry.f_number > 0 || geometry.tx_f_number > 0)
      check_reach(stage, geometry, image, std::nullopt, builder.warnings);
  } else {
    check_reach(stage, geometry, image, sampling, builder.warnings);
    upsampling = upsample_time(*sampling, builder.spec(traces).dtype);
  }
  // Beyond this, even double precision has few digits left for the phase.
  constexpr double kMaxWavelengths = 0x1p42;
  const double wavelengths = std::max(longest_path(geometry, image), 1e-9) * upsampling.fastest / geometry.speed;
  if (!(wavelengths < kMaxWavelengths)) {
    stage.fail(text("paths of {:.3g} wavelengths, at speed = {:g} and {:g} Hz, are too long to keep their phase",
                    wavelengths, geometry.speed, upsampling.fastest));
  }

  std::vector<ArrayId> inputs{traces, add_records(builder, geometry.shape, geometry.traces)};
  if (!image.points.empty()) inputs.push_back(add_records(builder, image.shape, image.points));
  const ArrayId images = builder.apply(make_sum(builder.spec(traces), geometry, image, std::move(upsampling)), inputs);
  builder.graph.suggest_pass_boundary();
  const std::size_t batch = spec.rank() - 1 - geometry.shape.size();
  builder.axis_roles = roles_of_axes(spec, batch);
  return {images, result_axes(input.axes, batch, image)};
}

OptionTable option_table() {
  using enum Option::Kind;
  const auto grid = [](const char* name) {
    return Option{
        .name = name,
        .kind = array,
        .help =
            text("the grid's coordinates along {}, which may be uneven. One number gives no axis. Default: 0", name),
        .keys = range_keys()};
  };
  const auto per_trace = [](const char* name, const char* help, std::optional<Value> fallback) {
    return Option{.name = name, .kind = array, .help = help, .fallback = std::move(fallback), .keys = range_keys()};
  };
  OptionTable options{
      {.name = "rx",
       .kind = array,
       .help = "the receivers' positions `(..., 3)`, as x, y and z in metres",
       .matlab_help = "the receivers' positions, as x, y and z in metres: 3-by-N or N-by-3 for X(t, N)",
       .required = true},
      {.name = "tx",
       .kind = array,
       .help = "the sources' positions. Default: each trace is sent from its receiver",
       .matlab_help = "the sources' positions: 3-by-1-by-M for X(t, N, M). Default: `rx`"},
      {.name = "tx_direction", .kind = array, .help = "instead of `tx`: unit vectors along which plane waves travel"},
      per_trace("tx_delay", "when the source fires, or the plane wave crosses the origin", Value::of(0.0)),
      per_trace("reference_range", "the range whose echo the trace has at time 0", Value::of(0.0)),
      per_trace("weights", "a real or complex factor for each trace. Default: 1", std::nullopt),
      {.name = "speed", .kind = positive, .help = "of the medium, in metres a second", .required = true},
      grid("x"),
      grid("y"),
      grid("z"),
      {.name = "points",
       .kind = array,
       .help = "instead of a grid: positions `(..., 3)`, whose other axes become the result's",
       .matlab_help = "instead of a grid: positions, 3-by-P or P-by-3"},
      {.name = "f_number",
       .kind = number,
       .help = "depth over the width of the square aperture, for receivers that face +z, or 0 for no limit",
       .fallback = Value::of(0.0)},
      {.name = "tx_f_number",
       .kind = number,
       .help =
           R"(the same for point sources, or 0 for no limit. `"auto"` is `f_number` in a matrix capture, where sources and receivers are elements of one array, and otherwise 0)",
       .fallback = Value::of("auto")},
      {.name = "frequency",
       .kind = interval,
       .help = "`[first, last]` of [frequency samples](backproject.md#frequency-samples), instead of the options for "
               "time samples that follow"},
  };
  std::ranges::move(sampling_options(false), std::back_inserter(options));
  return options;
}

}  // namespace
}  // namespace backproject

StageType backproject_stage() {
  const std::string roles = "The report's summed_axes and batch_axes say how the input's axes were read.";
  return {
      .type = "focus",
      .method = "backproject",
      .group = "Focusing",
      .purpose = kFocusPurpose,
      .summary = "Sums traces of any geometry into images.",
      .help =
          "The options from `rx` to `weights` are broadcast against each other, as in NumPy, and their joint shape "
          "says which axes hold traces. " +
          roles,
      .matlab_help =
          "The geometry expands over the traces' dimensions. For X(t, N, M), `tx_delay`, `reference_range` and "
          "`weights` are each a number, N-by-1, 1-by-M or N-by-M. " +
          roles,
      .input = "traces `(..., traces..., t)`",
      .result = "complex, `(..., y, x, z)`. The report has the coordinates of those axes",
      .options = backproject::option_table(),
      .example =
          {
              .options =
                  "sample_rate = 2e6\nspeed = 1500\nrx = [[-1e-3, 0, 0], [1e-3, 0, 0]]\ntx_direction = [0, 0, 1]\n"
                  "x = { from = -2e-3, to = 2e-3, count = 41 }\nz = { from = 1e-3, to = 5e-3, count = 41 }\n",
              .input = {2, 64},
              .matlab =
                  "elements = [linspace(-5e-3, 5e-3, 32); zeros(2, 32)];\n"
                  "angles = reshape([-0.1 0 0.1], 1, 1, 3);\n"
                  "picture = refocal.focus(randn(512, 32, 3, 'single'), 'backproject', 'SampleRate', 20e6, ...\n"
                  "    'Speed', 1540, 'Rx', elements, 'TxDirection', [sin(angles); 0 * angles; cos(angles)], ...\n"
                  "    'X', linspace(-5e-3, 5e-3, 41), 'Z', linspace(5e-3, 15e-3, 81));\n",
          },
      .see_also = {"rescale"},
      .lower = backproject::lower_backproject,
  };
}

}  // namespace refocal
