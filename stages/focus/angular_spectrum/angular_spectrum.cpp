#include "stages/focus/angular_spectrum/angular_spectrum.hpp"

#include "engine/core/text.hpp"
#include "stages/common/column_filter.hpp"
#include "stages/common/gain.hpp"
#include "stages/common/reframe.hpp"
#include "stages/common/spectral.hpp"
#include "stages/focus/angular_spectrum/trial_steps.hpp"

namespace refocal {
namespace {

enum class Pad : std::uint8_t { none, zero, replicate };

/// Centres these axes in the sizes that `frame` has for the last two.
void reframe(Lowering& lowering, const char* verb, const std::vector<std::size_t>& axes, const Shape& frame,
             Boundary boundary) {
  Windowing windowing{.input = lowering.spec()};
  Shape sizes;
  for (const std::size_t axis : axes) {
    const Index size = sizes.emplace_back(frame[axis + 2 - windowing.input.rank()]);
    // Division rounds towards zero, so that a crop undoes the pad exactly.
    windowing.windows.push_back(
        {axis, {.offset = (windowing.input.shape[axis] - size) / 2, .boundary = boundary}, size});
  }
  lowering.apply(make_reframe(text("{} to {}", verb, format_shape(sizes)), std::move(windowing)));
}

bool is_large(const Shape& size) { return element_count(size) >= Index{1} << 18; }

/// The axes that are padded and transformed together, in order. Large frames take one at a time, so that what lies
/// between two passes is padded along only one. Small ones would lose by the further launches.
std::vector<std::vector<std::size_t>> axis_groups(std::size_t rank, const Shape& size, FftKind kind) {
  const std::size_t y = rank - 2;
  if (!is_large(size)) return {{y, y + 1}};
  if (kind == FftKind::forward) return {{y + 1}, {y}};
  return {{y}, {y + 1}};
}

void check_distance(const Value& value, double metres, const Propagation& propagation) {
  if (!is_finite(2 * metres / propagation.wavelength))
    value.fail(text("{} = {} is too many wavelengths", value.key, metres));
}

/// What `roi` keeps of the frame's `side`th axis, placed in the padded frame.
BoxAxis read_roi(const Value* roi, std::size_t side, Index extent, Index padded) {
  BoxAxis kept{(padded - extent) / 2, extent, padded};
  if (roi == nullptr) return kept;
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

/// `steps` is as FocusSearch::repeated_steps.
void propagate_to_best_focus(const Options& options, const Propagation& propagation, const Shape& frame,
                             std::size_t steps, Lowering& lowering) {
  const Value* const range = options.find("search");
  if (range == nullptr) options["distance"].fail(R"(distance = "auto" needs search = [from, to])");
  if (element_count(frame) == 0) range->fail("autofocus has nothing to score in an empty frame");
  const auto [from, to] = as_interval(*range);
  if (from == to) range->refuse("two different distances");
  for (const double end : {from, to}) check_distance(*range, end, propagation);
  const ArraySpec spectra = lowering.spec();
  const auto roi = [&](std::size_t side) {
    return read_roi(options.find("roi"), side, frame[side], spectra.shape[spectra.rank() - 2 + side]);
  };
  const FocusSearch search{std::min(from, to),
                           std::max(from, to),
                           options.choice<Metric>("metric"),
                           options["goal"].is("min"),
                           roi(0),
                           roi(1),
                           steps};
  if (const double depths = depths_of_focus(propagation, search); depths > kMostSearchSteps) {
    lowering.warnings.push_back(
        range->located(text("search spans {:.3g} depths of focus in {} steps, and may miss the focus; it is in metres",
                            depths, kMostSearchSteps)));
  }
  const std::vector<Node> repeated(lowering.graph.nodes.end() - static_cast<Index>(steps), lowering.graph.nodes.end());
  const ArrayId distances = lowering.graph.apply(make_focus_search(spectra, propagation, search), lowering.current);
  lowering.current = lowering.graph.repeat(repeated).value_or(lowering.current);
  lowering.add_further_result("distance", "m", distances);
  lowering.apply(make_refocus(spectra, propagation), {distances});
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

/// For one distance, on frames that are transformed along x alone.
void propagate_columns(const HostArray& distance, Propagation propagation, const Shape& size, Lowering& lowering) {
  std::swap(propagation.spacing[0], propagation.spacing[1]);
  const ArrayId gains =
      lowering.graph.add(make_transfer_function(propagation, distance, {size[1], size[0]}, lowering.precision), {})
          .front();
  lowering.apply(make_column_filter(lowering.spec()), {gains});
}

void propagate_by(const HostArray& distances, const Propagation& propagation, const Shape& size, Lowering& lowering) {
  const ArraySpec spectra = lowering.spec();
  const ArrayId gains =
      lowering.graph.add(make_transfer_function(propagation, distances, size, lowering.precision), {}).front();
  lowering.apply(make_apply_gain(spectra, lowering.graph.arrays[gains].shape, 2), {gains});
  if (!distances.shape.empty()) lowering.axes.insert(lowering.axes.end() - 2, {"distance", "m", distances.reals()});
}

void lower_angular_spectrum(const Options& options, ArrayLoader& loader, Lowering& lowering) {
  const ArraySpec input = lowering.spec();
  require_axes(options.all(), "focus", 2, input);
  const std::vector<Value> spacing = as_per_axis(options["spacing"], 2);
  const Propagation propagation{.wavelength = options["wavelength"].number / options["index"].number,
                                .spacing = {spacing[0].number, spacing[1].number},
                                .band_limit = options["band_limit"].flag};
  const Shape frame(input.shape.end() - 2, input.shape.end());
  const Pad pad = element_count(frame) == 0 ? Pad::none : options.choice<Pad>("pad");
  const Shape size = pad == Pad::none ? frame : Shape{smooth_size(2 * frame[0]), smooth_size(2 * frame[1])};
  const auto lateral = [&] { return axis_run(lowering.spec().rank() - 2, 2); };
  const std::optional<HostArray> distances = read_distances(options, propagation, loader, lowering.warnings);
  const bool fuses_columns = distances && distances->shape.empty() && is_large(size) &&
                             suits_column_filter({size, {lowering.precision, true}});
  const auto transform_unless_fused = [&](const std::vector<std::size_t>& axes, FftKind kind) {
    if (!fuses_columns || axes[0] != lateral()[0]) transform(lowering, axes, kind);
  };

  lowering.convert(true);
  std::size_t steps_along_y = 0;
  for (const auto& axes : axis_groups(input.rank(), size, FftKind::forward)) {
    const std::size_t steps_before = lowering.graph.nodes.size();
    if (pad != Pad::none)
      reframe(lowering, "pad", axes, size, pad == Pad::replicate ? Boundary::replicate : Boundary::zero);
    transform_unless_fused(axes, FftKind::forward);
    if (pad != Pad::none && axes.size() == 1) steps_along_y = lowering.graph.nodes.size() - steps_before;
  }
  if (!distances) {
    propagate_to_best_focus(options, propagation, frame, steps_along_y, lowering);
  } else if (fuses_columns) {
    propagate_columns(*distances, propagation, size, lowering);
  } else {
    propagate_by(*distances, propagation, size, lowering);
  }
  for (const auto& axes : axis_groups(lowering.spec().rank(), size, FftKind::inverse)) {
    transform_unless_fused(axes, FftKind::inverse);
    if (pad != Pad::none) reframe(lowering, "crop", axes, frame, Boundary::zero);
  }
  lowering.set_spacing(lateral()[0], "y", propagation.spacing[0]);
  lowering.set_spacing(lateral()[1], "x", propagation.spacing[1]);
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
               .help = "doubles each axis meanwhile, so that waves do not wrap round",
               .words = {"none", "zero", "replicate"}},
              {.name = "band_limit",
               .kind = flag,
               .help = "drops waves that would move by more than half of the frame",
               .fallback = Value::of(false)},
              {.name = "search", .kind = interval, .help = "[from, to]: the distances that autofocus tries"},
              {.name = "metric",
               .kind = choice,
               .help = "autofocus's score of the amplitude",
               .words = {"gradient", "tamura"}},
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
