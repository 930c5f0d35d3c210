#include "stages/focus/angular_spectrum/angular_spectrum.hpp"

#include "engine/core/text.hpp"
#include "ops/fft/column_filter.hpp"
#include "pipeline/colour_check.hpp"
#include "stages/focus/angular_spectrum/autofocus.hpp"
#include "stages/focus/angular_spectrum/counters.hpp"
#include "stages/focus/angular_spectrum/distance_reading.hpp"
#include "stages/focus/angular_spectrum/padding.hpp"
#include "stages/focus/angular_spectrum/point_source.hpp"
#include "stages/focus/purpose.hpp"
#include "stages/focus/spaced_axis.hpp"

namespace refocal {
namespace {

double longer_side(const Shape& frame, const Propagation& propagation) {
  return std::max(static_cast<double>(frame[0]) * propagation.spacing[0],
                  static_cast<double>(frame[1]) * propagation.spacing[1]);
}

/// In a frame that is no wider than a wavelength, every wave but the mean is evanescent.
void check_optics(const Value& wavelength, const Shape& frame, const Propagation& propagation) {
  // A few samples may span less than a wavelength with no slip of units.
  constexpr Index kMinSamples = 8;
  const auto counted_as = [&](Index samples) { return samples > 1 ? std::max(samples, kMinSamples) : 0; };
  if (element_count(frame) <= 1 ||
      longer_side({counted_as(frame[0]), counted_as(frame[1])}, propagation) > propagation.wavelength) {
    return;
  }
  wavelength.fail(text(
      "the wavelength, {:g} m in the medium, spans the whole frame of {:g} m, so nothing but the mean can "
      "propagate; wavelength and spacing are both in metres",
      propagation.wavelength, longer_side({frame[0] > 1 ? frame[0] : 0, frame[1] > 1 ? frame[1] : 0}, propagation)));
}

void check_distance(const Value& value, double metres, const Propagation& propagation) {
  if (!is_finite(2 * metres / propagation.wavelength))
    value.fail(text("{} = {} is too many wavelengths", value.key, metres));
}

/// What `roi` keeps of the frame's `side`th axis, placed in the padded frame.
BoxAxis read_roi(const Value* roi, std::size_t side, BoxAxis kept) {
  if (roi == nullptr) return kept;
  const Index extent = kept.count;
  if (roi->kind != Value::Kind::list || roi->items.size() != 2 || roi->items[side].items.size() != 2) {
    roi->refuse("a first and a last index for each of the two axes, as in [[0, 99], [50, 199]]");
  }
  const auto [first, last] = as_interval(roi->items[side]);
  if (first != std::floor(first) || last != std::floor(last) || first < 0 || first > last ||
      last >= static_cast<double>(extent)) {
    const int origin = roi->origin.column_major ? 1 : 0;
    roi->fail(text("roi goes from {} to {}, on an axis that has the indices {} to {}", first + origin, last + origin,
                   origin, extent - 1 + origin));
  }
  kept.first += static_cast<Index>(first);
  kept.count = static_cast<Index>(last - first) + 1;
  return kept;
}

/// The search's region is left to fill in.
FocusSearch read_search(const Options& options, const Propagation& propagation, const PointSource& light,
                        const Shape& frame, std::vector<std::string>& warnings) {
  const Value* const range = options.find("search");
  if (range == nullptr) options["distance"].fail(R"(distance = "auto" needs search = [from, to])");
  if (element_count(frame) == 0) range->fail("autofocus has nothing to score in an empty frame");
  auto [from, to] = as_interval(*range);
  for (double* const end : {&from, &to}) *end = light.to_plane_wave(*range, *end);
  if (from == to) range->refuse("two different distances");
  for (const double end : {from, to}) check_distance(*range, end, propagation);
  FocusSearch search{.minimise = options["goal"].is("min")};
  // The flat amplitude of a transparent object in focus has no edges to score.
  search.metric = search.minimise ? Metric::gradient : Metric::edges;
  if (!options["metric"].is("auto")) search.metric = static_cast<Metric>(options.choice<int>("metric") - 1);
  if (const Value* const limit = options.find("max_steps")) search.max_steps = static_cast<Index>(limit->number);
  const double width = longer_side(frame, propagation);
  search.plan(propagation, from, to, width);
  const double blur = propagation.wavelength * search.range.nearest / width;
  if (blur > std::max(width / 64, 16 * std::ranges::max(propagation.spacing))) {
    warnings.push_back(range->located(
        text("search comes no nearer than {:g} m, from where the frame shows no fine detail; it is in metres",
             search.range.nearest)));
  }
  return search;
}

/// Where the distances come from. Exactly one of these is set, and has them as they would be in a plane wave.
struct DistanceSource {
  std::optional<HostArray> given;
  std::optional<DistanceReading> reading;
  std::optional<FocusSearch> search;
};

DistanceSource read_distance(const Options& options, const Shape& input, const Propagation& propagation,
                             const PointSource& light, GraphBuilder& builder) {
  const Value& distance = options["distance"];
  if (distance.is("auto"))
    return {.search = read_search(options, propagation, light, {input.end() - 2, input.end()}, builder.warnings)};
  for (const char* key : {"search", "roi", "max_steps"}) {
    if (const Value* const unused = options.find(key))
      builder.warnings.push_back(unused->located(text(R"({} has no effect unless distance = "auto")", key)));
  }
  if (auto reading = use_distance_reading(distance, {input.begin(), input.end() - 2}, builder)) {
    reading->distances = light.to_plane_wave(distance, std::move(reading->distances), builder);
    check_distance(distance, reading->distances.range.farthest, propagation);
    return {.reading = std::move(reading)};
  }
  HostArray given = as_vector(distance, builder.loader);
  for (Number& metres : given.values) {
    metres = light.to_plane_wave(distance, metres.real());
    check_distance(distance, metres.real(), propagation);
  }
  return {.given = std::move(given)};
}

/// Sizes that serve every distance that the source can give.
PaddedSizes sizes_for(Pad pad, const Shape& frame, const Propagation& propagation, const DistanceSource& source) {
  if (!propagation.free_space) {
    const Shape size = pad == Pad::none ? frame : Shape{smooth_size(2 * frame[0]), smooth_size(2 * frame[1])};
    return {size, size};
  }
  const double wavelength = propagation.wavelength;
  if (source.given) {
    std::vector<double> in_wavelengths = source.given->reals();
    for (double& distance : in_wavelengths) distance /= wavelength;
    return sizes_for_distances(*propagation.free_space, in_wavelengths);
  }
  const DistanceRange range =
      source.reading ? source.reading->distances.range : source.search.value_or(FocusSearch{}).range;
  return sizes_for_search(*propagation.free_space, range.nearest / wavelength, range.farthest / wavelength);
}

/// Searches the spectra that the padding has begun. The first of the readings is each frame's best distance.
std::vector<ReadingArray> find_focus(ArrayId begun, FocusSearch search, const Value* roi,
                                     const Propagation& propagation, const Padding& padding, Graph& graph) {
  search.y = read_roi(roi, 0, padding.frame_along(0));
  search.x = read_roi(roi, 1, padding.frame_along(1));
  const std::size_t steps_before = graph.nodes.size();
  const ArrayId spectra = padding.finish_spectra(begun);
  search.repeated_steps = graph.nodes.size() - steps_before;
  const FoundFocus found = add_focus_search(graph, spectra, padding.background(), propagation, search);
  return {
      {.name = "distance",
       .array = found.distances,
       .min_magnitude = search.range.nearest,
       .max_magnitude = search.range.farthest},
      {.name = "scores", .array = found.scores},
      {.name = "score_distances", .array = found.score_distances},
  };
}

/// For one distance, on frames that are transformed along x alone.
ArrayId propagate_columns(ArrayId rows, const GainDistances& distance, Propagation propagation, const Shape& size,
                          GraphBuilder& builder) {
  std::swap(propagation.spacing[0], propagation.spacing[1]);
  const Shape swapped{size[1], size[0]};
  const ArrayId gains = add_gains(builder.graph, propagation, distance, {swapped, swapped}, builder.precision);
  return builder.apply(make_column_filter(builder.spec(rows)), {rows, gains});
}

StageResult lower_angular_spectrum(const Variable& input, const Options& options, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(input.array);
  require_axes(options.all(), "focus", 2, spec);
  refuse_colour_last(options.all(), input, builder);
  const Shape frame(spec.shape.end() - 2, spec.shape.end());
  const std::vector<Value> spacing = as_per_axis(options["spacing"], 2);
  Propagation propagation{.wavelength = options["wavelength"].number / options["index"].number,
                          .spacing = {spacing[0].number, spacing[1].number},
                          .band_limit = options["band_limit"].flag};
  check_optics(options["wavelength"], frame, propagation);
  Pad pad = options.choice<Pad>("pad");
  // A single sample is its own background.
  if (element_count(frame) <= (pad == Pad::automatic ? 1 : 0)) pad = Pad::none;
  if (pad == Pad::automatic) {
    propagation.free_space = free_space_round(
        frame, {propagation.spacing[0] / propagation.wavelength, propagation.spacing[1] / propagation.wavelength});
  }
  const PointSource light(options.find("source_distance"));
  const DistanceSource source = read_distance(options, spec.shape, propagation, light, builder);
  const PaddedSizes sizes = sizes_for(pad, frame, propagation, source);

  StageResult result{.axes = input.axes};
  Padding padding(builder, pad, frame, sizes.spectra, source.given && source.given->shape.empty());
  ArrayId spectra = padding.begin_spectra(input.array);
  GainDistances distances;
  if (source.given) distances = GainDistances::shared(source.given->shape, source.given->reals());
  if (source.reading) distances = source.reading->distances;
  if (source.search) {
    result.readings = find_focus(spectra, *source.search, options.find("roi"), propagation, padding, builder.graph);
    const ArrayId best = result.readings.front().array;
    distances = {.shape = builder.spec(best).shape, .range = source.search->range, .of_frames = best};
    light.restore(result.readings, options["search"], builder);
  }

  // Gains in free space may take passes of their own, and meanwhile the spectra should be stored half padded.
  const bool gains_come_first = propagation.free_space.has_value();
  if (!gains_come_first) spectra = padding.finish_spectra(spectra);
  if (padding.leaves_columns()) {
    spectra = propagate_columns(spectra, distances, propagation, sizes.spectra, builder);
  } else {
    const ArrayId gains = add_gains(builder.graph, propagation, distances, sizes, builder.precision);
    if (gains_come_first) spectra = padding.finish_spectra(spectra);
    spectra = source.reading ? apply_gains(builder.graph, spectra, gains, *source.reading)
                             : apply_gains(builder.graph, spectra, gains, distances);
  }
  result.array = padding.back_to_frames(spectra);

  const std::size_t y = spec.rank() - 2;
  result.axes[y] = spaced_axis(input.axes[y], "y", frame[0], propagation.spacing[0], builder.warnings);
  result.axes[y + 1] = spaced_axis(input.axes[y + 1], "x", frame[1], propagation.spacing[1], builder.warnings);
  if (!source.given) return result;
  const std::vector<double> planes = as_vector(options["distance"], builder.loader).reals();
  if (distances.shape.empty()) {
    for (const std::size_t axis : {y, y + 1}) light.demagnify(result.axes[axis], planes.front());
  } else {
    result.axes.insert(result.axes.end() - 2, {"distance", "m", planes});
  }
  return result;
}

OptionTable autofocus_options() {
  using enum Option::Kind;
  constexpr Index kMaxLimitedSteps = 4096;
  return {
      {.name = "search",
       .kind = interval,
       .help = "the range of distances in which autofocus searches, as `[from, to]` in metres. It is required for "
               "autofocus"},
      {.name = "max_steps",
       .kind = count,
       .help = "the largest number of evenly spaced distances that autofocus scans, up to 4,096. A limit is quicker, "
               "but may miss a narrow focus. Default: no limit",
       .max = kMaxLimitedSteps},
      {.name = "metric",
       .kind = choice,
       .help = R"(how autofocus scores the sharpness of the amplitude. `"auto"` means `"edges"`, or )"
               R"(`"gradient"` with `goal = "min"`)",
       .words = {"auto", "edges", "gradient", "tamura"}},
      {.name = "goal",
       .kind = choice,
       .help = R"(whether autofocus looks for the highest or the lowest score. Use `"min"` for transparent )"
               "objects, whose amplitude is flattest in focus",
       .words = {"max", "min"}},
      {.name = "roi",
       .kind = index_ranges,
       .help = "the region that autofocus scores, as `[[first, last], [first, last]]` for y and x. Indices count from "
               "0, and both ends are included. Default: the whole frame",
       .matlab_help = "the region that autofocus scores, as the subscripts `[firstX lastX; firstY lastY]`. Default: "
                      "the whole frame"},
  };
}

}  // namespace

StageType angular_spectrum_stage() {
  using enum Option::Kind;
  StageType stage{
      .type = "focus",
      .method = "angular-spectrum",
      .group = "Focusing",
      .purpose = kFocusPurpose,
      .summary = "Focuses holograms, by propagating each frame to a parallel plane or a stack of planes.",
      .input = "holograms or complex fields `(..., y, x)`",
      .result =
          "the complex field `(..., y, x)`, or `(..., distance, y, x)` for a list of distances. These axes have "
          "coordinates in metres",
      .readings =
          {
              {"distance", "m", "the best distance that autofocus found for each frame, in metres"},
              {"scores", "",
               "each frame's sharpness score at each step of the search, from the start of `search` to its end, as "
               "`(..., step)`"},
              {"score_distances", "m", "the distance that each score belongs to, as `(..., step)`"},
          },
      .counters =
          {{kFocusAtLimit, "frame",
            "autofocus ended at a limit of search for {}; widen search, or try the other value of goal, max or min"}},
      .options =
          {
              {.name = "wavelength", .kind = positive, .help = "the wavelength in vacuum, in metres", .required = true},
              {.name = "index",
               .kind = positive,
               .help = "the refractive index of the medium",
               .fallback = Value::of(1.0)},
              {.name = "spacing",
               .kind = per_axis,
               .help = "the size of a pixel, in metres: one number, or `[dy, dx]`",
               .required = true},
              {.name = "distance",
               .kind = array,
               .help = "how far to propagate, in metres. A negative distance goes back from the camera towards the "
                       R"(object. A list gives a stack of planes. `"auto"` finds each frame's distance by )"
                       R"([autofocus](angular-spectrum.md#autofocus), and `"reference.distance"` takes what [an )"
                       "earlier stage](angular-spectrum.md#using-the-distance-that-another-stage-found) named "
                       "reference has found",
               .required = true,
               .keys = range_keys(),
               .takes_reading = true},
              {.name = "source_distance",
               .kind = positive,
               .help = "the distance from a [point source](angular-spectrum.md#light-from-a-point-source) of the light "
                       "to the camera, in metres. Default: the light is a plane wave"},
              {.name = "pad",
               .kind = choice,
               .help = R"(what is assumed to lie [around the frame](angular-spectrum.md#padding). `"auto"` is a )"
                       R"(uniform background as bright as the frame's border, and with `"none"` the frame repeats )"
                       "periodically",
               .words = {"auto", "none", "zero", "replicate"}},
              {.name = "band_limit",
               .kind = flag,
               .help = "removes the steep waves that [would wrap around](angular-spectrum.md#band-limit) the frame. "
                       R"(It is not needed with `pad = "auto"`)",
               .fallback = Value::of(false)},
          },
      .example = {"wavelength = 633e-9\nspacing = 6.9e-6\ndistance = { from = -0.03, to = -0.02, count = 11 }\n"},
      .see_also = {"demodulate"},
      .lower = lower_angular_spectrum,
  };
  std::ranges::move(autofocus_options(), std::back_inserter(stage.options));
  return stage;
}

}  // namespace refocal
