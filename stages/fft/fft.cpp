#include "stages/fft/fft.hpp"

#include "ops/axis_lists.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/fft/transform_axes.hpp"
#include "ops/layout/reframe.hpp"
#include "pipeline/colour_check.hpp"
#include "pipeline/working_axis.hpp"

namespace refocal {
namespace {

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

StageResult lower_fft(const Variable& input, const Options& options, GraphBuilder& builder) {
  refuse_colour_in(options["axes"], input, builder);
  std::vector<std::size_t> axes = as_axes_of(options["axes"], builder.spec(input.array).shape);
  std::ranges::sort(axes);
  const bool inverse = options["inverse"].flag;
  const bool shift = options["shift"].flag;
  ArrayId array = builder.to_complex(input.array);
  if (shift && inverse) array = shift_centre(array, axes, true, builder);
  array = add_transforms(builder.graph, array, axes, inverse ? FftKind::inverse : FftKind::forward);
  if (shift && !inverse) array = shift_centre(array, axes, false, builder);
  if (inverse) {
    const ArraySpec spec = builder.spec(array);
    const auto count = static_cast<double>(element_count(extents_of(spec.shape, axes)));
    const ArrayId scale = builder.converted(builder.add_constant({{}, {Scalar::float64}}, {1 / count}), spec.dtype);
    array = builder.apply(make_combine("scale", Combination::multiply, spec, {}), {array, scale});
  }
  StageResult result{array, input.axes};
  for (const std::size_t axis : axes) result.axes[axis] = {};
  return result;
}

}  // namespace

StageType fft_stage() {
  using enum Option::Kind;
  return {
      .type = "fft",
      .group = "Filtering",
      .summary = "The discrete Fourier transform along any axes, scaled as in MATLAB.",
      .result = "complex, and of the input's shape",
      .options =
          {
              {.name = "axes",
               .kind = axes,
               .help = "to transform along. Any length will do, and those with no prime factor above 7 are fastest",
               .fallback = Value::list_of({-1})},
              {.name = "inverse",
               .kind = flag,
               .help = "transforms back, and divides by the number of samples, as MATLAB's `ifft` does",
               .fallback = Value::of(false)},
              {.name = "shift",
               .kind = flag,
               .help = "the spectrum has frequency 0 in its middle: `fftshift` after a forward transform, or "
                       "`ifftshift` before an inverse one",
               .fallback = Value::of(false)},
          },
      .positional = {"axes"},
      .example = {"axes = [-2, -1]\nshift = true\n"},
      .see_also = {"bandpass"},
      .lower = lower_fft,
      .cancels = true,
  };
}

}  // namespace refocal
