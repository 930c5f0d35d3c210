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
      .summary = "Keeps a band of frequencies in each signal, and can give the analytic signal.",
      .help =
          "The filter has zero phase, so it does not delay the signal. With `analytic` and no `band`, the result is "
          "exactly that of MATLAB's hilbert, which treats the signal as periodic.",
      .input = "signals `(..., t)`",
      .result = "of the input's shape. Real input stays real, unless `analytic` is set",
      .options =
          {
              {.name = "sample_rate",
               .kind = positive,
               .help = "the sampling rate, in hertz. It is required if you give `band`"},
              band_option(". They may be up to half of `sample_rate`. Without `band`, all frequencies are kept, and "
                          "you must set `analytic`"),
              taper_option(),
              axis_option(),
              {.name = "analytic",
               .kind = flag,
               .help = "gives the analytic signal, whose magnitude is the envelope. Positive frequencies are doubled "
                       "and negative ones removed, as in MATLAB's `hilbert`",
               .fallback = Value::of(false)},
              boundary_option(
                  Boundary::symmetric,
                  R"(how the signal [continues beyond its ends](index.md#boundaries). With `"symmetric"`, a )"
                  R"(constant offset causes no ringing. `"circular"` suits periodic signals, and filters the )"
                  "signal's own DFT without padding"),
          },
      .positional = {"band", "sample_rate"},
      .example = {"sample_rate = 25e6\nband = [2e6, 8e6]\nanalytic = true\n", {16, 512}},
      .see_also = {"demodulate", "fft"},
      .lower = along_axis<lower_bandpass>,
      .cancels = Cancellation::possible,
  };
}

}  // namespace refocal
