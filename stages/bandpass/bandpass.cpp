#include "stages/bandpass/bandpass.hpp"

#include "engine/core/text.hpp"
#include "ops/fft/band_filter.hpp"
#include "ops/layout/rearrange.hpp"
#include "pipeline/options/band_option.hpp"
#include "pipeline/options/boundary_option.hpp"
#include "pipeline/working_axis.hpp"

namespace refocal {
namespace {

StageResult lower_bandpass(const Variable& input, const Options& options, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(input.array);
  require_axes(options.all(), "bandpass", 1, spec);
  const bool analytic = options["analytic"].flag;
  Band per_sample{-1, 1, 0};
  Boundary boundary = read_boundary(options);
  if (const std::optional<Band> band = read_band(options)) {
    if (options.find("sample_rate") == nullptr) options["band"].fail("band needs sample_rate");
    const double rate = options["sample_rate"].number;
    if (band->high <= 0 || band->high > rate / 2 * (1 + 1e-9)) {
      options["band"].fail(
          text("band ends at {:g} Hz, but sample_rate = {:g} holds 0 to {:g} Hz", band->high, rate, rate / 2));
    }
    per_sample = {band->low / rate, band->high / rate, band->taper / rate};
  } else if (!analytic) {
    options.all().fail("bandpass needs band, or analytic = true");
  } else if (boundary == Boundary::symmetric || boundary == Boundary::circular) {
    // MATLAB's hilbert is circular. The default may have been spelt out, so it is no error.
    boundary = Boundary::circular;
  } else {
    options["boundary"].fail("boundary needs band; without one, analytic is circular, as MATLAB's hilbert is");
  }
  const ArrayId filtered = add_band_filter(builder.graph, builder.to_complex(input.array),
                                           {{spec.rank() - 1}, per_sample, boundary, analytic});
  if (analytic || spec.dtype.complex) return {filtered, input.axes};
  return {builder.apply(make_real_part(builder.spec(filtered)), {filtered}), input.axes};
}

}  // namespace

StageType bandpass_stage() {
  using enum Option::Kind;
  return {
      .type = "bandpass",
      .group = "Filtering",
      .summary = "Keeps a band of frequencies along an axis, and can give the analytic signal.",
      .help = "It adds no delay. `analytic` without a band is exactly MATLAB's hilbert, which is circular.",
      .input = "traces `(..., t)`",
      .result = "of the input's shape. Real input stays real, unless `analytic` is set",
      .options =
          {
              {.name = "sample_rate", .kind = positive, .help = "in hertz. `band` needs it"},
              band_option(", up to half of `sample_rate`. Default: all frequencies, which needs `analytic`"),
              taper_option(),
              axis_option(),
              {.name = "analytic",
               .kind = flag,
               .help = "doubles positive frequencies and drops negative ones, as MATLAB's `hilbert` does. Without it, "
                       "real input stays real",
               .fallback = Value::of(false)},
              boundary_option(
                  Boundary::symmetric,
                  R"(what lies [beyond the ends](stages.md#boundaries). With `"symmetric"` an offset makes no step. `"circular"` is for periodic signals, and multiplies the axis's own DFT)"),
          },
      .positional = {"band", "sample_rate"},
      .example = {"sample_rate = 25e6\nband = [2e6, 8e6]\nanalytic = true\n", {16, 512}},
      .see_also = {"demodulate", "fft"},
      .lower = along_axis<lower_bandpass>,
      .cancels = Cancellation::possible,
  };
}

}  // namespace refocal
