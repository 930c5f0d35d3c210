#include "stages/doppler/doppler.hpp"

#include <numbers>

#include "engine/core/text.hpp"
#include "pipeline/colour_check.hpp"
#include "pipeline/ensemble_axis.hpp"
#include "stages/doppler/steps.hpp"

namespace refocal {
namespace doppler {
namespace {

constexpr Index kMaxSpan = Index{1} << 20;

/// The velocity at which an echo's phase turns by one radian in `lag` frames.
double read_velocity_scale(const Options& options, const ArraySpec& input) {
  for (const char* const key : {"prf", "frequency", "speed"}) {
    if (options.find(key) == nullptr)
      options.all().fail(text(
          R"(doppler needs {} for a velocity, which takes prf, frequency and speed; estimate = "power" takes none)",
          key));
  }
  if (!input.dtype.complex) {
    options.all().fail(
        text("a velocity needs complex frames, not {}, which cannot tell towards from away; focus or "
             "demodulate them first",
             input.dtype.name()));
  }
  return options["speed"].number * options["prf"].number /
         (4 * std::numbers::pi * options["frequency"].number * options["lag"].number);
}

/// The box's size along the last axes, of which the pixels have `pixel_axes`.
Shape read_box(const Value& smooth, std::size_t pixel_axes) {
  const bool is_list = smooth.kind == Value::Kind::list;
  Shape box;
  for (const Value& item : as_items(smooth)) box.push_back(as_integer(item, 1, kMaxSpan));
  if (!is_list && pixel_axes > 1) box.push_back(box.front());
  if (box.size() > pixel_axes) {
    smooth.fail(text("smooth has {}, but the frames have {} of pixels", counted(std::ssize(box), "size"),
                     counted(static_cast<Index>(pixel_axes), "axis", "axes")));
  }
  return box;
}

ArrayId smoothed(ArrayId array, const Shape& box, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(array);
  for (std::size_t axis = spec.rank() - box.size(); const Index taps : box) {
    if (taps > 1) array = builder.apply(make_box_mean(spec, axis, taps), {array});
    ++axis;
  }
  return array;
}

StageResult lower_doppler(const Variable& input, const Options& options, GraphBuilder& builder) {
  const std::size_t axis = read_ensemble_axis(input, options, builder);
  const ArraySpec spec = builder.spec(input.array);
  const bool is_power = options["estimate"].is("power");
  const double scale = is_power ? 0 : read_velocity_scale(options, spec);
  const Index lag = is_power ? 0 : static_cast<Index>(options["lag"].number);
  if (spec.shape[axis] <= lag) {
    options["axis"].fail(text("{} needs at least {}, but the ensemble has {}",
                              is_power ? "the power" : text("a velocity at lag = {}", lag), counted(lag + 1, "frame"),
                              spec.shape[axis]));
  }
  Shape box;
  if (const Value* const smooth = options.find("smooth")) {
    refuse_colour_last(options.all(), input, builder);
    box = read_box(*smooth, spec.rank() - 1 - axis);
  }

  const ArrayId samples = builder.to_working(input.array);
  ArrayId array = builder.apply(make_autocorrelation(builder.spec(samples), axis, lag), {samples});
  builder.graph.suggest_pass_boundary();
  array = smoothed(array, box, builder);
  array = is_power ? builder.to_working(array)
                   : builder.apply(make_velocity(builder.spec(array).shape, scale, builder.precision), {array});
  std::vector<Axis> axes = input.axes;
  axes.erase(axes.begin() + static_cast<Index>(axis));
  return {array, std::move(axes)};
}

}  // namespace
}  // namespace doppler

StageType doppler_stage() {
  using enum Option::Kind;
  return {
      .type = "doppler",
      .group = "Flow",
      .summary = "Turns a series of frames into a map of flow velocity or Doppler power.",
      .help =
          "The velocity is in metres per second, and is positive towards the probe. To estimate it, the frames must be "
          "complex.",
      .input = "frames `(..., frame, pixels...)`",
      .result = "real, and without the axis that counts the frames",
      .options =
          {
              {.name = "estimate",
               .kind = choice,
               .help = R"(what to compute. `"velocity"` is the velocity along the beam, and requires `prf`, )"
                       R"(`frequency` and `speed`. `"power"` is the mean of the squared magnitude)",
               .words = {"velocity", "power"}},
              {.name = "prf",
               .kind = positive,
               .help = "the pulse repetition frequency, which here is the number of frames per second"},
              {.name = "frequency", .kind = positive, .help = "the centre frequency of the echoes, in hertz"},
              {.name = "speed", .kind = positive, .help = "the speed of sound in the medium, in metres per second"},
              {.name = "lag",
               .kind = count,
               .help = "how many frames apart the phases are compared. A longer lag suits slower flow",
               .fallback = Value::of(1.0),
               .max = doppler::kMaxSpan},
              {.name = "smooth",
               .kind = reach,
               .help = "the size of a box of pixels to average over: one number for the last two axes, or a list for "
                       "the last axes. Default: no smoothing",
               .max = doppler::kMaxSpan},
              ensemble_option(),
          },
      .positional = {"estimate"},
      .example = {"estimate = \"power\"\nsmooth = 3\n"},
      .see_also = {"clutter", "focus"},
      .lower = doppler::lower_doppler,
  };
}

}  // namespace refocal
