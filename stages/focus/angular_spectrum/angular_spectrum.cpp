#include "stages/focus/angular_spectrum/angular_spectrum.hpp"

#include "engine/core/text.hpp"
#include "ops/fft/column_filter.hpp"
#include "pipeline/spectral.hpp"
#include "stages/focus/angular_spectrum/autofocus.hpp"
#include "stages/focus/angular_spectrum/padding.hpp"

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

/// Its region is left to fill in.
FocusSearch read_search(const Options& options, const Propagation& propagation, const Shape& frame,
                        std::vector<std::string>& warnings) {
  const Value* const range = options.find("search");
  if (range == nullptr) options["distance"].fail(R"(distance = "auto" needs search = [from, to])");
  if (element_count(frame) == 0) range->fail("autofocus has nothing to score in an empty frame");
  const auto [from, to] = as_interval(*range);
  if (from == to) range->refuse("two different distances");
  for (const double end : {from, to}) check_distance(*range, end, propagation);
  FocusSearch search{.minimise = options["goal"].is("min")};
  // The flat amplitude of a transparent object in focus has no edges to score.
  search.metric = search.minimise ? Metric::gradient : Metric::edges;
  if (!options["metric"].is("auto")) search.metric = static_cast<Metric>(options.choice<int>("metric") - 1);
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

/// Nothing for "auto".
std::optional<HostArray> read_distances(const Options& options, const Propagation& propagation, ArrayLoader& loader,
                                        std::vector<std::string>& warnings) {
  const Value& distance = options["distance"];
  if (distance.is("auto")) return std::nullopt;
  for (const char* key : {"search", "roi"}) {
    if (const Value* const unused = options.find(key))
      warnings.push_back(unused->located(text(R"({} has no effect unless distance = "auto")", key)));
  }
  HostArray distances = as_vector(distance, loader);
  for (const Number metres : distances.values) check_distance(distance, metres.real(), propagation);
  return distances;
}

/// For these distances, or else all of the search.
PaddedSizes sizes_for(Pad pad, const Shape& frame, const Propagation& propagation,
                      const std::optional<HostArray>& distances, DistanceRange search) {
  if (!propagation.free_space) {
    const Shape size = pad == Pad::none ? frame : Shape{smooth_size(2 * frame[0]), smooth_size(2 * frame[1])};
    return {size, size};
  }
  const double wavelength = propagation.wavelength;
  if (!distances)
    return sizes_for_search(*propagation.free_space, search.nearest / wavelength, search.farthest / wavelength);
  std::vector<double> in_wavelengths = distances->reals();
  for (double& distance : in_wavelengths) distance /= wavelength;
  return sizes_for_distances(*propagation.free_space, in_wavelengths);
}

/// Returns the distances that it finds, and leaves the current array as it is.
GainDistances find_focus(FocusSearch search, const Value* roi, const Propagation& propagation, Padding& padding,
                         GraphBuilder& builder) {
  search.y = read_roi(roi, 0, padding.frame_along(0));
  search.x = read_roi(roi, 1, padding.frame_along(1));
  const ArrayId begun = builder.current;
  const std::size_t steps_before = builder.graph.nodes.size();
  padding.finish_spectra();
  search.repeated_steps = builder.graph.nodes.size() - steps_before;
  const FoundFocus found =
      add_focus_search(builder.graph, std::exchange(builder.current, begun), padding.background(), propagation, search);
  builder.add_reading({"distance", "m", found.distances, search.range.nearest, search.range.farthest});
  builder.add_reading({"scores", "", found.scores});
  builder.add_reading({"score_distances", "m", found.score_distances});
  return {.shape = builder.graph.arrays[found.distances].shape, .range = search.range, .of_frames = found.distances};
}

/// For one distance, on frames that are transformed along x alone.
void propagate_columns(const GainDistances& distance, Propagation propagation, const Shape& size,
                       GraphBuilder& builder) {
  std::swap(propagation.spacing[0], propagation.spacing[1]);
  const Shape swapped{size[1], size[0]};
  const ArrayId gains = add_gains(builder.graph, propagation, distance, {swapped, swapped}, builder.precision);
  builder.apply(make_column_filter(builder.spec()), {gains});
}

/// From spectra that the padding has begun to those at the distances.
void propagate_by(const GainDistances& distances, const Propagation& propagation, const PaddedSizes& sizes,
                  Padding& padding, GraphBuilder& builder) {
  // Gains in free space may take passes of their own, and meanwhile the spectra should be stored half padded.
  const bool gains_come_first = propagation.free_space.has_value();
  if (!gains_come_first) padding.finish_spectra();
  if (padding.leaves_columns()) return propagate_columns(distances, propagation, sizes.spectra, builder);
  const ArrayId gains = add_gains(builder.graph, propagation, distances, sizes, builder.precision);
  if (gains_come_first) padding.finish_spectra();
  builder.current = apply_gains(builder.graph, builder.current, gains, distances);
}

void lower_angular_spectrum(const Options& options, ArrayLoader& loader, GraphBuilder& builder) {
  const ArraySpec input = builder.spec();
  require_axes(options.all(), "focus", 2, input);
  const Shape frame(input.shape.end() - 2, input.shape.end());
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
  const std::optional<HostArray> given = read_distances(options, propagation, loader, builder.warnings);
  const FocusSearch search = given ? FocusSearch{} : read_search(options, propagation, frame, builder.warnings);
  const PaddedSizes sizes = sizes_for(pad, frame, propagation, given, search.range);

  Padding padding(builder, pad, sizes.spectra, given && given->shape.empty());
  padding.begin_spectra();
  const GainDistances distances = given ? GainDistances::shared(given->shape, given->reals())
                                        : find_focus(search, options.find("roi"), propagation, padding, builder);
  propagate_by(distances, propagation, sizes, padding, builder);
  padding.back_to_frames();
  if (given && !given->shape.empty()) builder.axes.insert(builder.axes.end() - 2, {"distance", "m", distances.values});
  builder.set_spacing(builder.spec().rank() - 2, "y", propagation.spacing[0]);
  builder.set_spacing(builder.spec().rank() - 1, "x", propagation.spacing[1]);
}

}  // namespace

StageType angular_spectrum_stage() {
  using enum Option::Kind;
  return {
      .type = "focus",
      .method = "angular-spectrum",
      .summary = "Propagates fields (..., y, x) to another plane, or to a stack of planes.",
      .options =
          {
              {.name = "wavelength", .kind = positive, .help = "in vacuum, in metres", .required = true},
              {.name = "index", .kind = positive, .help = "the medium's refractive index", .fallback = Value::of(1.0)},
              {.name = "spacing",
               .kind = per_axis,
               .help = "of the samples, in metres: a number or [dy, dx]",
               .required = true},
              {.name = "distance",
               .kind = array,
               .help = R"(in metres; an array gives (..., distance, y, x); "auto" focuses each frame)",
               .required = true,
               .keys = range_keys()},
              {.name = "pad",
               .kind = choice,
               .help = "what lies round the frame; auto is a uniform background, and none the frame again",
               .words = {"auto", "none", "zero", "replicate"}},
              {.name = "band_limit",
               .kind = flag,
               .help = R"(drops waves that would wrap round, which none do with pad = "auto")",
               .fallback = Value::of(false)},
              {.name = "search", .kind = interval, .help = "[from, to]: the distances that autofocus tries"},
              {.name = "metric",
               .kind = choice,
               .help = "autofocus's score of the amplitude; auto is edges, or gradient if goal is min",
               .words = {"auto", "edges", "gradient", "tamura"}},
              {.name = "goal",
               .kind = choice,
               .help = "of that score; min suits phase objects",
               .words = {"max", "min"}},
              {.name = "roi",
               .kind = index_ranges,
               .help = "[[first, last], [first, last]] of y and x: what is scored"},
          },
      .example = "wavelength = 633e-9\nspacing = 6.9e-6\ndistance = { from = -0.03, to = -0.02, count = 11 }\n",
      .lower = lower_angular_spectrum,
  };
}

}  // namespace refocal
