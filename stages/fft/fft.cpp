#include "stages/fft/fft.hpp"

#include "ops/elementwise/combine.hpp"
#include "ops/layout/reframe.hpp"
#include "pipeline/spectral.hpp"
#include "pipeline/working_axis.hpp"

namespace refocal {
namespace {

/// fftshift, or with `undo` ifftshift.
void shift_centre(GraphBuilder& builder, const std::vector<std::size_t>& axes, bool undo) {
  constexpr std::size_t kMaxWindows = 3;
  for (std::size_t first = 0; first < axes.size(); first += kMaxWindows) {
    Windowing windowing{.input = builder.spec()};
    for (const std::size_t axis : std::span(axes).subspan(first, std::min(kMaxWindows, axes.size() - first))) {
      const Index size = windowing.input.shape[axis];
      windowing.windows.push_back(
          {axis, {.offset = undo ? size / 2 : -(size / 2), .boundary = Boundary::circular}, size});
    }
    builder.apply(make_reframe(undo ? "ifftshift" : "fftshift", std::move(windowing)));
  }
}

void lower_fft(const Options& options, ArrayLoader& /*loader*/, GraphBuilder& builder) {
  std::vector<std::size_t> axes = as_axes_of(options["axes"], builder.spec().shape);
  std::ranges::sort(axes);
  const bool inverse = options["inverse"].flag;
  const bool shift = options["shift"].flag;
  builder.convert(true);
  if (shift && inverse) shift_centre(builder, axes, true);
  transform(builder, axes, inverse ? FftKind::inverse : FftKind::forward);
  if (shift && !inverse) shift_centre(builder, axes, false);
  if (inverse) {
    const ArraySpec spec = builder.spec();
    const auto count = static_cast<double>(element_count(extents_of(spec.shape, axes)));
    const ArrayId scale = builder.converted(builder.add_constant({{}, {Scalar::float64}}, {1 / count}), spec.dtype);
    builder.apply(make_combine("scale", Combination::multiply, spec, {}), {scale});
  }
  for (const std::size_t axis : axes) builder.axes[axis] = {};
}

}  // namespace

StageType fft_stage() {
  using enum Option::Kind;
  return {
      .type = "fft",
      .summary = "The discrete Fourier transform, scaled as in MATLAB.",
      .options =
          {
              {.name = "axes", .kind = axes, .help = "to transform along", .fallback = Value::list_of({-1})},
              {.name = "inverse", .kind = flag, .help = "as ifft", .fallback = Value::of(false)},
              {.name = "shift",
               .kind = flag,
               .help = "the spectrum has frequency 0 in its middle",
               .fallback = Value::of(false)},
          },
      .example = "axes = [-2, -1]\nshift = true\n",
      .lower = lower_fft,
  };
}

}  // namespace refocal
