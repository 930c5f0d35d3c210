#include "stages/focus/backproject/backproject.hpp"

#include <cstring>

#include "engine/core/text.hpp"
#include "ops/elementwise/combine.hpp"
#include "pipeline/spectral.hpp"
#include "stages/focus/backproject/reach.hpp"
#include "stages/focus/backproject/sum_step.hpp"
#include "stages/focus/offset.hpp"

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

void apply_weights(const Geometry& geometry, GraphBuilder& builder) {
  const bool complex = std::ranges::any_of(geometry.weights, [](Number weight) { return weight.imag() != 0; });
  std::vector<double> parts;
  for (const Number weight : geometry.weights) {
    parts.push_back(weight.real());
    if (complex) parts.push_back(weight.imag());
  }
  builder.convert(complex);
  const ArraySpec traces = builder.spec();
  const ArrayId weights = builder.converted(
      builder.add_constant({geometry.shape, {Scalar::float64, complex}}, std::move(parts)), traces.dtype);
  const std::size_t count = geometry.shape.size();
  builder.apply(make_combine("weights", Combination::multiply, traces, axis_run(traces.rank() - 1 - count, count)),
                {weights});
}

Upsampling read_frequencies(const Options& options, const Geometry& geometry, const Image& image,
                            GraphBuilder& builder) {
  const Value& frequency = options["frequency"];
  for (const Option& option : sampling_options(false)) {
    const Value* const given = options.find(option.name);
    // Defaults may have been spelt out, and frequency samples have no offset for demean to take.
    if (given != nullptr && option.kind != Option::Kind::flag && (!option.fallback || given->number != 0)) {
      given->fail(text("{} is for time samples, and frequency for frequency samples; give one kind", option.name));
    }
  }
  const auto [first, last] = as_interval(frequency);
  const Index count = builder.spec().shape.back();
  if ((first == last) != (count == 1)) {
    frequency.fail(
        text("frequency goes from {:g} to {:g} Hz, but a trace has {}", first, last, counted(count, "sample")));
  }
  check_ambiguity(options.all(), geometry, image, (last - first) / static_cast<double>(std::max<Index>(count - 1, 1)),
                  builder.warnings);
  return upsample_frequencies(first, last, count, builder.spec().dtype);
}

void describe_axes(const ArraySpec& input, const Geometry& geometry, const Image& image, GraphBuilder& builder) {
  const std::size_t batch = input.rank() - 1 - geometry.shape.size();
  TraceAxes& roles = builder.trace_axes.emplace();
  for (std::size_t axis = 0; axis + 1 < input.rank(); ++axis)
    (axis < batch ? roles.batch : roles.summed).push_back(static_cast<Index>(axis));
  builder.axes.resize(batch);
  for (std::size_t axis = 0; axis < kGridKeys.size(); ++axis) {
    if (!image.grid.at(axis).shape.empty()) builder.axes.push_back({kGridKeys.at(axis), "m", image.coordinates(axis)});
  }
  builder.axes.resize(batch + image.shape.size());
}

void lower_backproject(const Options& options, ArrayLoader& loader, GraphBuilder& builder) {
  const ArraySpec input = builder.spec();
  const Value& stage = options.all();
  require_axes(stage, "backproject", 1, input);
  if (input.shape.back() == 0 || input.shape.back() > kMaxSamples) {
    stage.fail(text("a trace must have 1 to {} samples, not {}", kMaxSamples, input.shape.back()));
  }
  const bool by_frequency = options.find("frequency") != nullptr;
  if (!by_frequency && options.find("sample_rate") == nullptr) {
    stage.fail("backproject needs sample_rate for time samples, or frequency for frequency samples");
  }
  const Geometry geometry = read_geometry(options, loader, input.shape, builder.warnings);
  const Image image = read_image(options, loader, builder.warnings);

  by_frequency ? builder.convert() : convert_traces(options, builder);
  if (!geometry.weights.empty()) apply_weights(geometry, builder);
  Upsampling upsampling;
  if (by_frequency) {
    upsampling = read_frequencies(options, geometry, image, builder);
    if (geometry.f_number > 0 || geometry.tx_f_number > 0)
      check_reach(stage, geometry, image, std::nullopt, builder.warnings);
  } else {
    const Sampling sampling = read_sampling(options, input, builder.warnings);
    check_reach(stage, geometry, image, sampling, builder.warnings);
    upsampling = upsample_time(sampling, builder.spec().dtype);
  }
  // Beyond this, even double precision has few digits left for the phase.
  constexpr double kMaxWavelengths = 0x1p42;
  const double wavelengths = std::max(longest_path(geometry, image), 1e-9) * upsampling.fastest / geometry.speed;
  if (!(wavelengths < kMaxWavelengths)) {
    stage.fail(text("paths of {:.3g} wavelengths, at speed = {:g} and {:g} Hz, are too long to keep their phase",
                    wavelengths, geometry.speed, upsampling.fastest));
  }

  std::vector<ArrayId> places{add_records(builder, geometry.shape, geometry.traces)};
  if (!image.points.empty()) places.push_back(add_records(builder, image.shape, image.points));
  builder.apply(make_sum(builder.spec(), geometry, image, std::move(upsampling)), places);
  builder.graph.suggest_pass_boundary();
  describe_axes(input, geometry, image, builder);
}

}  // namespace
}  // namespace backproject

StageType backproject_stage() {
  using enum Option::Kind;
  const auto grid = [](const char* name) {
    return Option{.name = name,
                  .kind = array,
                  .help = "of the grid; a single number gives no axis. Default: 0",
                  .keys = range_keys()};
  };
  const auto per_trace = [](const char* name, const char* help, std::optional<Value> fallback) {
    return Option{.name = name, .kind = array, .help = help, .fallback = std::move(fallback), .keys = range_keys()};
  };
  OptionTable options{
      {.name = "rx", .kind = array, .help = "receivers' positions (..., 3), as x, y, z in metres", .required = true},
      {.name = "tx", .kind = array, .help = "sources' positions; default: rx"},
      {.name = "tx_direction",
       .kind = array,
       .help = "instead: unit vectors of plane waves that cross the origin at time 0"},
      per_trace("tx_delay", "when each trace's source fired", Value::of(0.0)),
      per_trace("reference_range", "the range that each trace's delays are relative to", Value::of(0.0)),
      per_trace("weights", "one a trace; default: 1", std::nullopt),
      {.name = "speed", .kind = positive, .help = "in metres a second", .required = true},
      grid("x"),
      grid("y"),
      grid("z"),
      {.name = "points", .kind = array, .help = "instead of a grid: positions (..., 3)"},
      {.name = "f_number",
       .kind = number,
       .help = "depth over aperture, for receivers that face +z; 0 for no limit",
       .fallback = Value::of(0.0)},
      {.name = "tx_f_number",
       .kind = number,
       .help = "the same for point sources; auto: f_number if every source lies at a receiver, else 0",
       .fallback = Value::of("auto")},
      {.name = "frequency",
       .kind = interval,
       .help = "[first, last] of frequency samples, instead of the time samples' keys below"},
  };
  std::ranges::move(sampling_options(false), std::back_inserter(options));
  return {
      .type = "focus",
      .method = "backproject",
      .summary = "Sums traces (..., traces..., sample) of any geometry into images (..., y, x, z).",
      .options = std::move(options),
      .example =
          "sample_rate = 2e6\nspeed = 1500\nrx = [[-1e-3, 0, 0], [1e-3, 0, 0]]\ntx_direction = [0, 0, 1]\n"
          "x = { from = -2e-3, to = 2e-3, count = 41 }\nz = { from = 1e-3, to = 5e-3, count = 41 }\n",
      .lower = backproject::lower_backproject,
  };
}

}  // namespace refocal
