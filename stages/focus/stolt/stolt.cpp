#include "stages/focus/stolt/stolt.hpp"

#include "engine/backends/fft.hpp"
#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "pipeline/colour_check.hpp"
#include "stages/focus/even_spacing.hpp"
#include "stages/focus/layers.hpp"
#include "stages/focus/offset.hpp"
#include "stages/focus/purpose.hpp"
#include "stages/focus/spaced_axis.hpp"
#include "stages/focus/stolt/frequency_samples.hpp"
#include "stages/focus/stolt/image_steps.hpp"
#include "stages/focus/stolt/padding.hpp"

namespace refocal {
namespace stolt {
namespace {

Medium read_medium(const Options& options, ArrayLoader& loader) {
  auto [speeds, thicknesses] = read_layers(options, loader);
  return {std::move(speeds), std::move(thicknesses)};
}

std::vector<double> read_depths(const Value& z, ArrayLoader& loader) {
  std::vector<double> depths = as_vector(z, loader).reals();
  even_step(z, "z", depths, "; backproject takes any depths");
  return depths;
}

/// Each sample's depth at the first speed.
std::vector<double> default_depths(const Value& stage, const Scan& scan) {
  const Sampling& sampling = scan.sampling;
  const Medium& medium = scan.medium;
  if (sampling.samples > kMaxCoordinates) stage.fail(text("traces of {} samples need z", sampling.samples));
  std::vector<double> depths;
  for (Index i = 0; i < sampling.samples; ++i)
    depths.push_back(medium.speeds[0] * sampling.time_of(static_cast<double>(i)) / 2);
  const double first = medium.depth_at(sampling.start);
  const double last = medium.depth_at(sampling.end());
  if (depths.back() < first || depths.front() > last) {
    stage.fail(text("stolt needs z: through these layers the record goes from {:g} to {:g} m, which the default misses",
                    first, last));
  }
  return depths;
}

void check_reach(const Value& z, const Scan& scan, const Shape& lateral, std::vector<std::string>& warnings) {
  const auto [first, last] =
      std::pair{scan.medium.depth_at(scan.sampling.start), scan.medium.depth_at(scan.sampling.end())};
  // An echo from aside comes late, so its source is shallower than the record's start.
  const double aside = std::hypot(scan.spacing[1] * static_cast<double>(lateral.back() - 1),
                                  lateral.size() > 1 ? scan.spacing[0] * static_cast<double>(lateral[0] - 1) : 0);
  const double slowest = std::ranges::min(scan.medium.speeds);
  const double shallowest = std::min(first, scan.medium.depth_at(scan.sampling.start - 2 * aside / slowest));
  const Index reached =
      std::ranges::count_if(scan.depths, [&, end = last](double depth) { return depth >= shallowest && depth <= end; });
  if (static_cast<double>(reached) >= kSuspectShare * static_cast<double>(scan.depths.size()) &&
      (reached > 1 || std::abs(scan.depths.back() - scan.depths.front()) < (last - shallowest) / kSuspectShare)) {
    return;
  }
  const std::string where = text("z goes from {:g} to {:g} m, and the record from {:g} to {:g} m; {}",
                                 scan.depths.front(), scan.depths.back(), first, last, kUnitsHint);
  if (reached <= 1) z.fail("no trace reaches the grid: " + where);
  warnings.push_back(z.located("the traces reach little of the grid: " + where));
}

/// What a length in millimetres or a time in microseconds leads to.
void doubt_units(const Options& options, const Scan& scan, std::vector<std::string>& warnings) {
  constexpr double kFactor = 100;
  const auto doubt = [&](const Value& value, const std::string& cause) {
    warnings.push_back(value.located(text("{}; {}", cause, kUnitsHint)));
  };
  const double deepest = scan.medium.depth_at(scan.sampling.end());
  if (!scan.medium.thicknesses.empty() && deepest < scan.medium.thicknesses[0]) {
    doubt(options["thickness"], text("the record ends at {:g} m, within the first layer's thickness of {:g}", deepest,
                                     scan.medium.thicknesses[0]));
  }
  const double wavelength = scan.medium.speeds[0] / scan.sampling.band.high;
  if (scan.spacing[1] > kFactor * wavelength)
    doubt(options["spacing"], text("the traces are {:.0f} wavelengths apart", scan.spacing[1] / wavelength));
}

std::vector<Slab> pad_by_factor(const Value& pad, const Scan& scan, const Shape& traces) {
  constexpr double kMaxPad = 64;
  if (pad.number < 1 || pad.number > kMaxPad) pad.refuse(text(R"("auto", or a factor from 1 to {})", kMaxPad));
  Sweep sweep{scan, traces};
  for (const Index count : traces) {
    const auto wanted = static_cast<Index>(std::ceil(pad.number * static_cast<double>(count)));
    sweep.padded.push_back(count == 0 ? 0 : smooth_size(wanted));
  }
  return {{{std::move(sweep)}}};
}

/// Work that is out of all proportion to the traces and the image comes from a slip of units, and would take hours.
std::vector<Slab> pad_by_reach(const Value& spacing, const Scan& scan, const Shape& traces) {
  constexpr double kMaxGrowth = 0x1p16;
  constexpr double kShortJob = 0x1p34;
  std::vector<Slab> slabs = plan_slabs(scan, traces);
  const double given =
      static_cast<double>(element_count(traces)) * static_cast<double>(scan.sampling.samples + std::ssize(scan.depths));
  if (work_of(slabs) > std::max(kMaxGrowth * given, kShortJob)) {
    spacing.fail(text("at spacing = {:g}, echoes from start_time = {:g} to {:g} s migrate across {:.3g} traces; {}",
                      scan.spacing[1], scan.sampling.start, scan.sampling.end(), traces_to_pad(scan, scan.spacing[1]),
                      kUnitsHint));
  }
  return slabs;
}

/// Gives the scan its sampling and its depths, and returns the samples that the migration takes.
ArrayId from_time_samples(ArrayId input, const Options& options, const Shape& traces, Scan& scan,
                          GraphBuilder& builder) {
  if (options.find("sample_rate") == nullptr)
    options.all().fail("stolt needs sample_rate for time samples, or frequency for frequency samples");
  scan.sampling = read_sampling(options, builder.spec(input), builder.warnings);
  if (scan.sampling.band.high <= 0) {
    options.all().fail(
        text("the band ends at {:g} Hz, but stolt uses only frequencies above 0", scan.sampling.band.high));
  }
  if (const Value* const z = options.find("z")) {
    scan.depths = read_depths(*z, builder.loader);
    check_reach(*z, scan, traces, builder.warnings);
  } else {
    scan.depths = default_depths(options.all(), scan);
  }
  return prepare_traces(input, scan.sampling, builder);
}

/// Does the same for a stepped-frequency scan, whose record follows from the depths.
ArrayId from_frequency_samples(ArrayId input, const Options& options, Scan& scan, GraphBuilder& builder) {
  const FrequencySamples samples(options, builder.spec(input));
  const Value* const z = options.find("z");
  scan.depths = z != nullptr ? read_depths(*z, builder.loader) : samples.default_depths(scan.medium);
  scan.sampling = samples.sampling_for(scan, z != nullptr ? *z : options["frequency"], builder.warnings);
  return samples.add_time_samples(input, scan.sampling, builder);
}

StageResult lower_stolt(const Variable& input, const Options& options, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(input.array);
  refuse_colour_last(options.all(), input, builder);
  const std::vector<Value> spacing = as_items(options["spacing"]);
  if (spacing.empty() || spacing.size() > 2)
    options["spacing"].refuse("one number for a line of traces, or two for a plane");
  require_axes(options["spacing"], text("stolt with {}", counted(std::ssize(spacing), "spacing")), spacing.size() + 1,
               spec);
  if (spec.shape.back() == 0) options.all().fail("the traces have no samples");
  const std::vector<std::size_t> lateral = axis_run(spec.rank() - 1 - spacing.size(), spacing.size());
  const Shape traces = extents_of(spec.shape, lateral);

  Scan scan{.spacing = {spacing.size() == 2 ? spacing[0].number : std::numeric_limits<double>::infinity(),
                        spacing.back().number},
            .medium = read_medium(options, builder.loader)};
  const ArrayId samples = options.find("frequency") != nullptr
                              ? from_frequency_samples(input.array, options, scan, builder)
                              : from_time_samples(input.array, options, traces, scan, builder);

  const Value* const factor = options.find("pad");
  const std::vector<Slab> slabs =
      factor != nullptr ? pad_by_factor(*factor, scan, traces) : pad_by_reach(options["spacing"], scan, traces);
  doubt_units(options, scan, builder.warnings);
  const ArrayId array = add_image(samples, slabs, builder);

  std::vector<Axis> axes = input.axes;
  for (std::size_t i = 0; i < lateral.size(); ++i) {
    const char* const name = i + 1 == lateral.size() ? "x" : "y";
    axes[lateral[i]] = spaced_axis(input.axes[lateral[i]], name, traces[i], spacing[i].number, builder.warnings);
  }
  axes.back() = {kDepthAxis, "m", std::move(scan.depths)};
  return {array, std::move(axes)};
}

}  // namespace
}  // namespace stolt

StageType stolt_stage() {
  using enum Option::Kind;
  OptionTable options{
      {.name = "spacing",
       .kind = per_axis,
       .help = "the distance between neighbouring traces, in metres. Give one number for a scan along a line, or `[dy, "
               "dx]` for a scan over a plane",
       .required = true},
      {.name = "speed",
       .kind = array,
       .help = "the speed of the waves, in metres per second: one number, or one for each flat layer from the top down",
       .required = true,
       .keys = range_keys()},
      thickness_option(),
      {.name = "z",
       .kind = array,
       .help = "the depths of the image, in metres. They must be evenly spaced, and may rise or fall. "
               R"(`"auto"` gives one depth for each sample, which is half of its time multiplied by the first )"
               "speed",
       .fallback = Value::of("auto"),
       .keys = range_keys()},
      {.name = "pad",
       .kind = positive,
       .help = "how far the scan is [widened with zeros](stolt.md#padding), so that echoes do not wrap "
               R"(around to its other side. `"auto"` adds as much as any echo can move. A number from 1 to 64 )"
               "widens the scan by at least that factor",
       .fallback = Value::of("auto")},
      {.name = "frequency",
       .kind = interval,
       .help = "for traces that are [sampled in frequency](stolt.md#frequency-samples), the `[first, last]` frequency "
               "in hertz. Give it instead of `sample_rate` and the options after that"},
  };
  std::ranges::move(sampling_options(false), std::back_inserter(options));
  return {
      .type = "focus",
      .method = "stolt",
      .group = "Focusing",
      .purpose = kFocusPurpose,
      .summary = "Forms an image from pulse-echo traces that were taken along a regular line or plane.",
      .input = "recorded traces `(..., x, t)` or `(..., y, x, t)`",
      .result = "a complex image `(..., x, z)` or `(..., y, x, z)`, whose axes have coordinates in metres",
      .options = std::move(options),
      .example = {"sample_rate = 12.5e6\nband = [1e6, 4e6]\nspacing = 1e-3\nspeed = [1480, 2730]\nthickness = 0.02\n",
                  {32, 512}},
      .see_also = {"bandpass"},
      .lower = stolt::lower_stolt,
  };
}

}  // namespace refocal
