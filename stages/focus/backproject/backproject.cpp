#include "stages/focus/backproject/backproject.hpp"

#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/layout/rearrange.hpp"
#include "pipeline/colour_check.hpp"
#include "stages/focus/backproject/delays/records.hpp"
#include "stages/focus/backproject/delays/tables.hpp"
#include "stages/focus/backproject/option_table.hpp"
#include "stages/focus/backproject/reach.hpp"
#include "stages/focus/backproject/sum/sum_step.hpp"
#include "stages/focus/offset.hpp"
#include "stages/focus/purpose.hpp"

namespace refocal {
namespace backproject {
namespace {

/// Positions in a table are 32-bit numbers, and a table has up to 32 times the samples.
constexpr Index kMaxSamples = Index{1} << 25;
/// Beyond this, even double precision has few digits left for the phase.
constexpr double kMaxWavelengths = 0x1p42;
/// Up to this bound on the paths, tables in single precision keep the phase to about a milliradian.
constexpr double kMaxWavelengthsInSingle = 5000;

/// The frequencies of frequency samples.
struct Sweep {
  double first;
  double last;
  Index count;

  [[nodiscard]] double step() const { return (last - first) / static_cast<double>(std::max<Index>(count - 1, 1)); }
};

Sweep read_sweep(const Options& options, Index count) {
  const Value& frequency = options["frequency"];
  refuse_time_options(options);
  const auto [first, last] = as_interval(frequency);
  if ((first == last) != (count == 1)) {
    frequency.fail(
        text("frequency goes from {:g} to {:g} Hz, but a trace has {}", first, last, counted(count, "sample")));
  }
  return {first, last, count};
}

ArrayId weighted(ArrayId samples, const Geometry& geometry, GraphBuilder& builder) {
  const bool complex = std::ranges::any_of(geometry.weights.values, [](Number weight) { return weight.imag() != 0; });
  std::vector<double> parts;
  for (Index trace = 0; trace < geometry.traces(); ++trace) {
    parts.push_back(geometry.weights[trace].real());
    if (complex) parts.push_back(geometry.weights[trace].imag());
  }
  if (complex) samples = builder.to_complex(samples);
  const ArraySpec traces = builder.spec(samples);
  const ArrayId weights = builder.converted(
      builder.add_constant({geometry.shape, {Scalar::float64, complex}}, std::move(parts)), traces.dtype);
  std::vector<std::size_t> axes = axis_run(0, geometry.kept);
  for (std::size_t back = geometry.axes.size() - geometry.kept; back > 0; --back)
    axes.push_back(traces.rank() - 1 - back);
  return builder.apply(make_combine("weights", Combination::multiply, traces, axes), {samples, weights});
}

/// Moves the kept axes to the front, so that the frames of each lie together.
ArrayId with_kept_axes_first(ArrayId samples, const Geometry& geometry, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(samples);
  std::vector<Slice> slices = whole_slices(spec.shape);
  const std::span kept = std::span(geometry.axes).first(geometry.kept);
  std::ranges::stable_partition(slices, [&](const Slice& slice) { return contains(kept, slice.axis); });
  if (std::ranges::is_sorted(slices, {}, &Slice::axis)) return samples;
  return builder.apply(make_rearrange("transpose", spec, slices), {samples});
}

Sending sending_of(const Geometry& geometry) {
  if (!geometry.out) return geometry.is_one_way ? Sending::none : Sending::from_receiver;
  return geometry.out->wave == Wave::plane ? Sending::plane_wave : Sending::from_point;
}

std::vector<ArrayId> add_straight_inputs(const Geometry& geometry, const Image& image, GraphBuilder& builder) {
  const Leg& out = geometry.out ? *geometry.out : geometry.back;
  std::vector<StraightTrace> traces;
  for (Index trace = 0; trace < geometry.traces(); ++trace)
    traces.push_back({geometry.back.positions[trace], out.positions[trace], geometry.extra_path(trace)});
  std::vector<ArrayId> inputs{add_records(builder, geometry.shape, traces)};
  if (!image.points.empty()) inputs.push_back(add_records(builder, image.shape, image.points));
  return inputs;
}

std::vector<ArrayId> add_tabulated_inputs(const std::vector<LegTable>& tables, const Geometry& geometry,
                                          GraphBuilder& builder) {
  std::vector<TabulatedTrace> traces;
  for (Index trace = 0; trace < geometry.traces(); ++trace) {
    traces.push_back({static_cast<double>(tables.front().rows[trace]), static_cast<double>(tables.back().rows[trace]),
                      geometry.extra_path(trace)});
  }
  std::vector<ArrayId> inputs{add_records(builder, geometry.shape, traces)};
  for (const LegTable& table : tables) {
    if (table.array != inputs.back()) inputs.push_back(table.array);
  }
  return inputs;
}

/// Bounds the paths that matter. The user's times matter only within the record, and without one get double precision.
double longest_in_wavelengths(const Geometry& geometry, const Image& image, const std::optional<Sampling>& sampling,
                              double fastest) {
  const double wavelengths = std::max(longest_path(geometry, image), 1e-9) * fastest / geometry.speed();
  if (!geometry.has_times()) return wavelengths;
  if (!sampling) return kMaxWavelengthsInSingle;
  const double in_record =
      (2 * std::max(-sampling->start, sampling->end()) + geometry.longest_extra_path() / geometry.speed()) * fastest;
  const bool traces_rays = std::ranges::any_of(geometry.legs(), [](const Leg* leg) { return !leg->times; });
  return std::max(traces_rays ? wavelengths : 0, in_record);
}

/// Returns the sum's inputs after the traces. `fastest` is the highest frequency that it reads.
std::vector<ArrayId> add_paths(const Options& options, const Geometry& geometry, const Image& image,
                               const std::optional<Sampling>& sampling, double fastest, GraphBuilder& builder) {
  const double wavelengths = longest_in_wavelengths(geometry, image, sampling, fastest);
  if (!(wavelengths < kMaxWavelengths)) {
    options.all().fail(
        text("paths of {:.3g} wavelengths, at speed = {:g} and {:g} Hz, are too long to keep their phase", wavelengths,
             geometry.speed(), fastest));
  }
  if (!needs_tables(geometry)) return add_straight_inputs(geometry, image, builder);
  const Accuracy accuracy{wavelengths < kMaxWavelengthsInSingle ? builder.precision : Scalar::float64,
                          geometry.speed() / fastest};
  return add_tabulated_inputs(add_tables(options, geometry, image, accuracy, builder), geometry, builder);
}

std::vector<AxisRole> roles_of_axes(std::size_t rank, const Geometry& geometry) {
  const std::span summed = std::span(geometry.axes).subspan(geometry.kept);
  std::vector<AxisRole> roles{{"summed"}, {"batch"}};
  for (std::size_t axis = 0; axis + 1 < rank; ++axis)
    roles[contains(summed, axis) ? 0 : 1].axes.push_back(static_cast<Index>(axis));
  return roles;
}

/// The input's axes that are not summed, and then the image's.
std::vector<Axis> result_axes(const std::vector<Axis>& input, const AxisRole& batch, const Image& image) {
  std::vector<Axis> axes;
  for (const Index axis : batch.axes) axes.push_back(input[axis]);
  for (std::size_t axis = 0; axis < kGridKeys.size(); ++axis) {
    if (!image.grid.at(axis).shape.empty()) axes.push_back({kGridKeys.at(axis), "m", image.coordinates(axis)});
  }
  axes.resize(batch.axes.size() + image.shape.size());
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
  std::optional<Sampling> sampling;
  Sweep sweep{};
  if (options.find("frequency") != nullptr) {
    sweep = read_sweep(options, spec.shape.back());
  } else if (options.find("sample_rate") != nullptr) {
    sampling = read_sampling(options, spec, builder.warnings);
  } else {
    stage.fail("backproject needs sample_rate for time samples, or frequency for frequency samples");
  }
  const auto upsample = [&](DType dtype, Interpolation interpolation) {
    return sampling ? upsample_time(*sampling, dtype, interpolation)
                    : upsample_frequencies(sweep.first, sweep.last, sweep.count, dtype, interpolation);
  };
  const auto [low, high] =
      sampling ? std::pair{sampling->band.low, sampling->band.high} : std::pair{sweep.first, sweep.last};
  Image image = read_image(options, builder.loader, builder.warnings);
  const Geometry geometry =
      read_geometry(options, spec.shape, (std::abs(low) + std::abs(high)) / 2, image, builder.loader, builder.warnings);
  if (!sampling && !spec.dtype.complex) refuse_mirror_images(options["frequency"], geometry, image, sweep.step());
  if (!sampling) check_ambiguity(stage, geometry, image, sweep.step(), builder.warnings);
  check_reach(options, geometry, image, sampling, builder.warnings);

  // Tables come first, so that a pass can end after them and store nothing of the traces.
  const double fastest = upsample({builder.precision}, Interpolation::linear).fastest;
  std::vector<ArrayId> inputs = add_paths(options, geometry, image, sampling, fastest, builder);
  ArrayId traces = with_kept_axes_first(input.array, geometry, builder);
  traces = sampling ? prepare_traces(traces, *sampling, builder) : builder.to_working(traces);
  if (!geometry.weights.empty()) traces = weighted(traces, geometry, builder);
  const DType dtype = builder.spec(traces).dtype;
  SumSpec sum{.traces = builder.spec(traces),
              .kept_axes = geometry.kept,
              .summed_axes = geometry.axes.size() - geometry.kept,
              .speed = geometry.speed(),
              .sending = sending_of(geometry),
              .f_number = geometry.back.aperture.f_number,
              .tx_f_number = geometry.out ? geometry.out->aperture.f_number : 0,
              .linear = upsample(dtype, Interpolation::linear),
              .five_taps = upsample(dtype, Interpolation::five_taps),
              .allows_half = builder.allows_half()};
  if (needs_tables(geometry)) {
    for (const ArrayId table : std::span(inputs).subspan(1)) sum.tables.push_back(builder.spec(table));
  }
  inputs.insert(inputs.begin(), traces);
  const ArrayId images = builder.apply(make_sum(std::move(sum), image), inputs);
  builder.graph.suggest_pass_boundary();
  builder.axis_roles = roles_of_axes(spec.rank(), geometry);
  return {images, result_axes(input.axes, builder.axis_roles.back(), image)};
}

}  // namespace
}  // namespace backproject

StageType backproject_stage() {
  const std::string roles =
      "In the report, summed_axes and batch_axes tell you which axes of the input were summed and which were kept.";
  return {
      .type = "focus",
      .method = "backproject",
      .group = "Focusing",
      .purpose = kFocusPurpose,
      .summary = "Forms images by delay and sum, for sources and receivers in any arrangement.",
      .help =
          "Options that hold a value for each trace, such as `rx`, `tx_delay` and `weights`, are broadcast against "
          "each other as in NumPy. The shape that they have together decides which axes of the input are summed. " +
          roles,
      .matlab_help =
          "Options that hold a value for each trace expand over the dimensions of the traces. For X(t, N, M), "
          "`tx_delay`, `reference_range` and `weights` may each be a number, N-by-1, 1-by-M or N-by-M. " +
          roles,
      .input = "recorded traces `(..., traces..., t)`",
      .result = "a complex image `(..., y, x, z)`, whose axes have coordinates in metres",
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
