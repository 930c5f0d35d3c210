#include "stages/fft/fft.hpp"

#include "engine/core/text.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/fft/framed_transform.hpp"
#include "ops/fft/real_transform.hpp"
#include "ops/fft/transform_axes.hpp"
#include "ops/layout/reframe.hpp"
#include "pipeline/colour_check.hpp"
#include "pipeline/working_axis.hpp"
#include "stages/fft/reciprocal_axis.hpp"
#include "stages/fft/window_option.hpp"

namespace refocal {
namespace {

constexpr Index kMaxTransformLength = Index{1} << 30;

/// fftshift, or with `undo` ifftshift.
ArrayId shift_centre(ArrayId array, const std::vector<std::size_t>& axes, bool undo, GraphBuilder& builder) {
  constexpr std::size_t kMaxWindows = 3;
  for (std::size_t first = 0; first < axes.size(); first += kMaxWindows) {
    Windowing windowing{.input = builder.spec(array)};
    for (const std::size_t axis : std::span(axes).subspan(first, std::min(kMaxWindows, axes.size() - first))) {
      const Index size = windowing.input.shape[axis];
      windowing.windows.push_back(
          {axis, {.offset = undo ? size / 2 : -(size / 2), .boundary = Boundary::circular}, size});
    }
    array = builder.apply(make_reframe(undo ? "ifftshift" : "fftshift", std::move(windowing)), {array});
  }
  return array;
}

/// What the options ask of one axis.
struct TransformedAxis {
  std::size_t axis = 0;
  /// The transform's length, and how many of its results are kept.
  Index size = 0;
  Index outputs = 0;
  bool is_centred = false;
  bool is_onesided = false;
  /// The spacing of the signal, if the options state it.
  std::optional<SampleSpacing> stated;
};

/// Returns them in ascending order.
std::vector<TransformedAxis> read_transformed_axes(const Options& options, const Shape& shape) {
  const std::vector<std::size_t> axes = as_axes_of(options["axes"], shape);
  const Value* const lengths = options.find("length");
  const std::vector<SampleSpacing> stated = stated_spacings(options, axes.size());
  std::vector<TransformedAxis> transformed;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    Index size = shape[axes[i]];
    if (lengths != nullptr) {
      if (size == 0) lengths->fail("length cannot pad an axis that has no samples");
      size = as_integer(as_per_axis(*lengths, axes.size())[i], 1, kMaxTransformLength);
    }
    transformed.push_back(
        {axes[i], size, size, options["shift"].flag, false, stated.empty() ? std::nullopt : std::optional(stated[i])});
  }
  std::ranges::sort(transformed, {}, &TransformedAxis::axis);
  if (const Value& onesided = options["onesided"]; onesided.flag && !transformed.empty()) {
    if (options["inverse"].flag) onesided.fail("onesided is for a forward transform, so it cannot go with inverse");
    TransformedAxis& last = transformed.back();
    last.outputs = std::min(last.size / 2 + 1, last.size);
    last.is_centred = false;
    last.is_onesided = true;
  }
  return transformed;
}

/// Keeps `count` samples of an axis, from `first` on. Those beyond its ends are zeros.
ArrayId with_extent(ArrayId array, std::size_t axis, Index first, Index count, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(array);
  if (count == spec.shape[axis]) return array;
  return builder.apply(make_reframe(count < spec.shape[axis] ? "crop" : "pad", {spec, {{axis, {first}, count}}}),
                       {array});
}

ArrayId with_window(ArrayId array, std::size_t axis, const Value& window, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(array);
  const Index count = spec.shape[axis];
  const ArrayId weights = builder.add_constant({{count}, {spec.dtype.scalar}}, periodic_window(window, count));
  return builder.apply(make_combine("window", Combination::scale, spec, {axis}), {array, weights});
}

/// Cuts an axis that is longer than its transform, and applies the window. A centred spectrum is also padded here,
/// since its frequency 0 must stay in the middle.
ArrayId prepare_axis(ArrayId array, const TransformedAxis& along, const Options& options, GraphBuilder& builder) {
  const Index extent = builder.spec(array).shape[along.axis];
  const bool is_centred = along.is_centred && options["inverse"].flag;
  const Index first = is_centred ? extent / 2 - along.size / 2 : 0;
  if (along.size < extent) array = with_extent(array, along.axis, first, along.size, builder);
  if (!options["window"].is("none")) array = with_window(array, along.axis, options["window"], builder);
  return is_centred ? with_extent(array, along.axis, first, along.size, builder) : array;
}

/// Pads, transforms and crops one axis, in one step.
ArrayId transform_axis(ArrayId array, const TransformedAxis& along, FftKind kind, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(array);
  if (spec.shape[along.axis] == along.size && along.outputs == along.size)
    return add_transforms(builder.graph, builder.to_complex(array), {along.axis}, kind);
  if (along.axis + 1 == spec.rank() && along.is_onesided && !spec.dtype.complex && along.size % 2 == 0)
    return builder.apply(make_real_transform(spec, along.size), {array});
  if (along.axis + 1 == spec.rank())
    return builder.apply(make_framed_rows(text("{}FFT {}", kind == FftKind::inverse ? "inverse " : "", along.size),
                                          spec, kind, along.size, along.outputs),
                         {array});
  array = builder.to_complex(array);
  return builder.apply(make_framed_transform(builder.spec(array), along.axis, kind, along.size, along.outputs),
                       {array});
}

/// The coordinates of an axis after its transform. `others` are the result's axes so far.
Axis transformed_coordinates(const Axis& before, const TransformedAxis& along, bool inverse,
                             const std::vector<Axis>& others) {
  std::optional<SampleSpacing> spacing = along.stated;
  if (!spacing) spacing = inverse ? spacing_of_bins(before) : spacing_of(before);
  if (!spacing) return {};
  if (!inverse || !along.stated) spacing = reciprocal_of(*spacing, along.size);
  spacing->name = unused_axis_name(spacing->name, others);
  if (inverse || along.is_onesided) return spacing->axis(along.outputs);
  const Index negative = along.size / 2;
  Axis bins = spacing->axis(along.size, -static_cast<double>(negative));
  if (bins.is_known() && !along.is_centred) std::ranges::rotate(bins.coordinates, bins.coordinates.begin() + negative);
  return bins;
}

StageResult lower_fft(const Variable& input, const Options& options, GraphBuilder& builder) {
  refuse_colour_in(options["axes"], input, builder);
  std::vector<TransformedAxis> transformed = read_transformed_axes(options, builder.spec(input.array).shape);
  const bool inverse = options["inverse"].flag;
  // Real samples stay real for as long as there are steps that can take them so.
  const bool is_plain = options["window"].is("none") && options.find("length") == nullptr && !options["onesided"].flag;
  ArrayId array = is_plain ? builder.to_complex(input.array) : builder.to_working(input.array);
  std::vector<std::size_t> centred;
  std::vector<Axis> axes = input.axes;
  double samples = 1;
  for (const TransformedAxis& along : transformed) {
    array = prepare_axis(array, along, options, builder);
    if (along.is_centred) centred.push_back(along.axis);
    axes[along.axis] = {};
    samples *= static_cast<double>(along.size);
  }
  if (inverse) array = shift_centre(array, centred, true, builder);
  // This is the order of add_transforms, in which a round trip saves a pass.
  if (!inverse) std::ranges::reverse(transformed);
  for (const TransformedAxis& along : transformed) {
    array = transform_axis(array, along, inverse ? FftKind::inverse : FftKind::forward, builder);
    axes[along.axis] = transformed_coordinates(input.axes[along.axis], along, inverse, axes);
  }
  array = builder.to_complex(array);
  if (!inverse) return {shift_centre(array, centred, false, builder), std::move(axes)};
  const ArraySpec spec = builder.spec(array);
  const ArrayId scale = builder.converted(builder.add_constant({{}, {Scalar::float64}}, {1 / samples}), spec.dtype);
  return {builder.apply(make_combine("scale", Combination::multiply, spec, {}), {array, scale}), std::move(axes)};
}

}  // namespace

StageType fft_stage() {
  using enum Option::Kind;
  constexpr std::string_view kSpaced =
      ". It is used only to label the result with frequencies. Give one number for all of `axes`, or one for each. "
      "Default: taken from the input's coordinates";
  return {
      .type = "fft",
      .group = "Filtering",
      .summary = "Computes the discrete Fourier transform along any axes, scaled as in MATLAB.",
      .result = "complex, and of the input's shape unless `length` or `onesided` changes it",
      .options =
          {
              {.name = "axes",
               .kind = axes,
               .help = "the axes to transform along. Any length works, and lengths with no prime factor above 7 are "
                       "the fastest",
               .fallback = Value::list_of({-1})},
              {.name = "inverse",
               .kind = flag,
               .help =
                   "computes the inverse transform, which divides by the number of samples, as MATLAB's `ifft` does",
               .fallback = Value::of(false)},
              {.name = "shift",
               .kind = flag,
               .help = "puts frequency 0 in the middle of the spectrum. That is `fftshift` after a forward transform, "
                       "or `ifftshift` before an inverse one",
               .fallback = Value::of(false)},
              {.name = "length",
               .kind = per_axis,
               .help = "the length of the transform: one number for all of `axes`, or one for each. A shorter axis is "
                       "padded with zeros at its end, and a longer one is cut off. Default: the length of the axis"},
              fft_window_option(),
              {.name = "onesided",
               .kind = flag,
               .help = "keeps only the floor(length / 2) + 1 frequencies from 0 upwards, as NumPy's `rfft` does. It "
                       "applies to the last axis that is transformed. Complex input is allowed",
               .matlab_help = "keeps only the floor(length / 2) + 1 frequencies from 0 upwards. It applies to the "
                              "first dimension that is transformed",
               .fallback = Value::of(false)},
              sample_rate_option(per_axis, kSpaced),
              spacing_option(per_axis, kSpaced),
          },
      .positional = {"axes"},
      .example = {"axes = [-2, -1]\nshift = true\n"},
      .see_also = {"bandpass", "frame", "coordinates"},
      .lower = lower_fft,
      .cancels = Cancellation::possible,
  };
}

}  // namespace refocal
