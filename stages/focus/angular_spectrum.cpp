#include "stages/focus/angular_spectrum.hpp"

#include "engine/core/text.hpp"
#include "stages/common/gain.hpp"
#include "stages/common/reframe.hpp"
#include "stages/common/transform.hpp"
#include "stages/focus/transfer_function.hpp"

namespace refocal {
namespace {

enum class Pad : std::uint8_t { none, zero, replicate };

/// Centres the last two axes in a frame of `size`.
void reframe(Lowering& lowering, const char* verb, const Shape& size, Boundary boundary) {
  Windowing windowing{.input = lowering.spec()};
  for (std::size_t i = 0; i < size.size(); ++i) {
    const std::size_t axis = windowing.input.rank() - size.size() + i;
    // Division rounds towards zero, so that a crop undoes the pad exactly.
    const Index offset = (windowing.input.shape[axis] - size[i]) / 2;
    windowing.windows.push_back({axis, {.offset = offset, .boundary = boundary}, size[i]});
  }
  lowering.apply(make_reframe(text("{} to {}", verb, format_shape(size)), std::move(windowing)));
}

void transform(Lowering& lowering, std::size_t from_last, FftKind kind) {
  const std::size_t axis = lowering.spec().rank() - from_last;
  if (lowering.spec().shape[axis] > 1) lowering.apply(make_transform(lowering.spec(), axis, kind));
}

Propagation read_propagation(const Options& options, ArrayLoader& loader) {
  const Value& distance = options["distance"];
  if (distance.is("auto")) distance.fail("this version has no autofocus; give distance as a number or an array");
  const std::vector<Value> spacing = as_per_axis(options["spacing"], 2);
  Propagation propagation{.wavelength = options["wavelength"].number / options["index"].number,
                          .spacing = {spacing[0].number, spacing[1].number},
                          .distances = as_vector(distance, loader)};
  for (const Number metres : propagation.distances.values) {
    if (!is_finite(metres / propagation.wavelength))
      distance.fail(text("distance = {} is too many wavelengths", metres.real()));
  }
  return propagation;
}

void lower(const Options& options, ArrayLoader& loader, Lowering& lowering) {
  const ArraySpec input = lowering.spec();
  require_axes(options.all(), "focus", 2, input);
  const Propagation propagation = read_propagation(options, loader);
  const Shape frame(input.shape.end() - 2, input.shape.end());
  const Pad pad = element_count(frame) == 0 ? Pad::none : options.choice<Pad>("pad");
  const Shape size = pad == Pad::none ? frame : Shape{smooth_size(2 * frame[0]), smooth_size(2 * frame[1])};

  lowering.convert(true);
  if (pad != Pad::none) reframe(lowering, "pad", size, pad == Pad::zero ? Boundary::zero : Boundary::replicate);
  // The two transforms along y are neighbours, so a frame too large for the device takes three passes, not four.
  transform(lowering, 1, FftKind::forward);
  transform(lowering, 2, FftKind::forward);
  Graph& graph = lowering.graph;
  const ArrayId gains = graph.add(make_transfer_function(propagation, size, lowering.precision), {}).front();
  lowering.current =
      graph.add(make_apply_gain(lowering.spec(), graph.arrays[gains].shape, 2), {lowering.current, gains}).front();
  transform(lowering, 2, FftKind::inverse);
  transform(lowering, 1, FftKind::inverse);
  if (pad != Pad::none) reframe(lowering, "crop", frame, Boundary::zero);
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
               .help = "in metres; an array gives (..., distance, y, x)",
               .required = true,
               .keys = range_keys()},
              {.name = "pad",
               .kind = choice,
               .help = "doubles each axis meanwhile, so that waves do not wrap round",
               .words = {"none", "zero", "replicate"}},
          },
      .example = "wavelength = 633e-9\nspacing = 6.9e-6\ndistance = { from = -0.03, to = -0.02, count = 11 }\n",
      .lower = lower,
  };
}

}  // namespace refocal
