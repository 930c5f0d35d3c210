#include "stages/frame/frame.hpp"

#include "engine/core/slice.hpp"
#include "engine/core/text.hpp"
#include "ops/layout/framing.hpp"
#include "pipeline/colour_check.hpp"
#include "pipeline/sample_spacing.hpp"
#include "pipeline/working_axis.hpp"

namespace refocal {
namespace {

constexpr Index kMaxFrameLength = Index{1} << 40;

/// A frame lies at its middle sample, and the samples within it are counted from its start. A spacing that the
/// options state replaces the axis's own coordinates.
std::vector<Axis> framed_axes(std::vector<Axis> axes, const Slice& middles, Index length, const Options& options) {
  const std::vector<SampleSpacing> stated = stated_spacings(options, 1);
  if (!stated.empty()) axes[middles.axis] = {};
  std::optional<SampleSpacing> spacing = stated.empty() ? spacing_of(axes[middles.axis]) : stated.front();
  Axis frames = slice_axes(axes, {middles}).front();
  Axis within;
  if (spacing) {
    spacing->name = frames.is_known() ? frames.name : unused_axis_name(spacing->name, axes);
    if (!frames.is_known())
      frames = spacing->axis(middles.count, static_cast<double>(middles.first), static_cast<double>(middles.step));
    spacing->name = unused_axis_name(spacing->name + "_in_frame", axes);
    within = spacing->axis(length);
  }
  axes[middles.axis] = std::move(within);
  axes.insert(axes.begin() + static_cast<Index>(middles.axis), std::move(frames));
  return axes;
}

StageResult lower_frame(const Variable& input, const Options& options, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(input.array);
  const std::size_t axis = working_axis_of(input, options, builder);
  const Value& given = options["length"];
  const Index length = as_integer(given, 1, kMaxFrameLength);
  const Value* const hop = options.find("step");
  const Index step = hop != nullptr ? as_integer(*hop, 1, kMaxFrameLength) : length;
  if (length > spec.shape[axis]) {
    given.fail(text("a frame of {} is longer than its axis, which has {} in {}", length,
                    counted(spec.shape[axis], "sample"), given.origin.show(spec.shape)));
  }
  if (std::ssize(spec.shape) >= kMaxAxes) given.fail(text("frame adds an axis, and an array has at most {}", kMaxAxes));
  // A step beyond the axis's end gives one frame however long it is, and the strides must not overflow.
  const Index stride = std::min(step, spec.shape[axis]);
  const ArrayId frames = builder.apply(make_framing(spec, axis, length, stride), {input.array});
  const Slice middles{.axis = axis, .first = length / 2, .step = stride, .count = builder.spec(frames).shape[axis]};
  return {builder.without_rounding(frames), framed_axes(input.axes, middles, length, options)};
}

}  // namespace

StageType frame_stage() {
  using enum Option::Kind;
  constexpr std::string_view kSpaced =
      ". It is used only to give the frames coordinates, with the first sample at 0. Default: taken from the input's "
      "coordinates";
  return {
      .type = "frame",
      .group = "Signals",
      .summary = "Cuts a long signal into short frames, which may overlap.",
      .help =
          "Samples that are left over after the last whole frame are dropped. Values are copied exactly, and a NaN "
          "stays a single sample.",
      .result =
          "like the input, but `axis` is replaced by two axes: one counts the frames, and the other runs along each "
          "frame",
      .options =
          {
              {.name = "length",
               .kind = count,
               .help = "the length of a frame, in samples",
               .required = true,
               .max = kMaxFrameLength},
              {.name = "step",
               .kind = count,
               .help = "the number of samples from the start of one frame to the start of the next. Default: `length`, "
                       "so that frames do not overlap",
               .max = kMaxFrameLength},
              axis_option(),
              sample_rate_option(positive, kSpaced),
              spacing_option(positive, kSpaced),
          },
      .positional = {"length", "step"},
      .example = {"length = 16\nstep = 4\n"},
      .see_also = {"fft"},
      .lower = lower_frame,
      .keeps_values = true,
  };
}

}  // namespace refocal
