#include "stages/bandpass/bandpass.hpp"

#include "engine/core/text.hpp"
#include "ops/layout/rearrange.hpp"
#include "pipeline/band_filter.hpp"
#include "pipeline/options/boundary_option.hpp"
#include "pipeline/spectral.hpp"
#include "pipeline/working_axis.hpp"

namespace refocal {
namespace {

void lower_bandpass(const Options& options, ArrayLoader& /*loader*/, GraphBuilder& builder) {
  const ArraySpec input = builder.spec();
  require_axes(options.all(), "bandpass", 1, input);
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
  builder.convert(true);
  filter_by_band(builder, {{input.rank() - 1}, per_sample, boundary, analytic});
  if (!analytic && !input.dtype.complex) builder.apply(make_real_part(builder.spec()));
}

}  // namespace

StageType bandpass_stage() {
  using enum Option::Kind;
  return {
      .type = "bandpass",
      .summary = "Keeps a band of frequencies along the last axis, and can give the analytic signal.",
      .options =
          {
              {.name = "sample_rate", .kind = positive, .help = "in hertz; band needs it"},
              band_option("all"),
              taper_option(),
              axis_option(),
              {.name = "analytic",
               .kind = flag,
               .help = "drops negative frequencies, as MATLAB's hilbert does",
               .fallback = Value::of(false)},
              boundary_option(Boundary::symmetric),
          },
      .example = "sample_rate = 25e6\nband = [2e6, 8e6]\nanalytic = true\n",
      .lower = along_axis<lower_bandpass>,
  };
}

}  // namespace refocal
