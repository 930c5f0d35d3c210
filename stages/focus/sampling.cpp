#include "stages/focus/sampling.hpp"

#include "engine/core/text.hpp"
#include "pipeline/options/band_option.hpp"

namespace refocal {
namespace {

/// The frequencies round the band that the samples can tell apart.
Band representable_band(const Sampling& sampling, bool complex) {
  const double middle = (sampling.band.low + sampling.band.high) / 2;
  const double half = sampling.rate / 2;
  if (complex) {
    const double centre = sampling.carrier != 0 ? sampling.carrier : middle;
    return {centre - half, centre + half};
  }
  const double zone = std::max(std::floor(middle / half), 0.0);
  return {zone * half, (zone + 1) * half};
}

}  // namespace

OptionTable sampling_options(bool required) {
  using enum Option::Kind;
  return {
      {.name = "sample_rate",
       .kind = positive,
       .help = "the sampling rate of the [traces](stolt.md#time-samples), in hertz",
       .required = required},
      {.name = "start_time",
       .kind = number,
       .help = "the time of the first sample, in seconds after the pulse was sent. It may be negative",
       .fallback = Value::of(0.0)},
      band_option(". For I/Q input, give the frequencies as they were before mixing down. Default: all frequencies "
                  "that the samples hold, with no taper"),
      taper_option(),
      {.name = "carrier",
       .kind = number,
       .help = "for complex I/Q input, the frequency that was mixed down to 0, in hertz",
       .fallback = Value::of(0.0)},
      {.name = "demean",
       .kind = flag,
       .help =
           "subtracts each trace's [baseline](stolt.md#baseline) first, so that the digitiser's offset does not look "
           "like an echo. It has no effect on I/Q samples with a `carrier`, where a constant is part of the signal",
       .fallback = Value::of(true)},
  };
}

void refuse_time_options(const Options& options) {
  for (const Option& option : sampling_options(false)) {
    const Value* const given = options.find(option.name);
    // Defaults may have been spelt out, and frequency samples have no offset for demean to take.
    if (given != nullptr && option.kind != Option::Kind::flag && (!option.fallback || given->number != 0))
      given->fail(text("{} is for time samples, and frequency for frequency samples; give one kind", option.name));
  }
}

Sampling read_sampling(const Options& options, const ArraySpec& traces, std::vector<std::string>& warnings) {
  const bool complex = traces.dtype.complex;
  Sampling sampling{.samples = traces.shape.back(),
                    .rate = options["sample_rate"].number,
                    .start = options["start_time"].number,
                    .carrier = options["carrier"].number,
                    .gain = complex ? 1.0 : 2.0,
                    .demean = options["demean"].flag};
  if (!complex && sampling.carrier != 0) {
    options["carrier"].fail(
        text("carrier = {:g} is for complex I/Q samples, but the input is {}", sampling.carrier, traces.dtype.name()));
  }
  const double half = sampling.rate / 2;
  const std::optional<Band> given = read_band(options);
  sampling.band = given.value_or(complex ? Band{sampling.carrier - half, sampling.carrier + half} : Band{0, half});
  const auto [low, high, taper] = sampling.band;
  // Phases are formed in double, which would have no digits left for them.
  constexpr double kMaxCycles = 0x1p40;
  const double fastest = std::max({std::abs(low), std::abs(high), sampling.rate});
  if (!(fastest * std::max(std::abs(sampling.start), 1 / sampling.rate) < kMaxCycles)) {
    options.all().fail(
        text("start_time = {:g} and sample_rate = {:g} do not fit frequencies up to {:g} Hz; units are SI",
             sampling.start, sampling.rate, fastest));
  }
  if (!given) return sampling;

  const Value& band = options["band"];
  const Band representable = representable_band(sampling, complex);
  // A rate is often typed with fewer digits than an edge that is derived from it.
  const double slack = 1e-6 * sampling.rate;
  if (low < representable.low - slack || high > representable.high + slack) {
    band.fail(text("band is {:g} to {:g} Hz, but {} samples at sample_rate = {:g} hold {}{:g} to {:g} Hz", low, high,
                   complex ? "complex" : "real", sampling.rate,
                   complex || representable.low == 0 ? "" : text("0 to {:g} Hz, or if undersampled ", half),
                   representable.low, representable.high));
  }
  if ((high - low) * static_cast<double>(sampling.samples) < sampling.rate) {
    warnings.push_back(
        band.located(text("band is {:g} Hz wide, less than the record resolves; it is in hertz", high - low)));
  }
  return sampling;
}

}  // namespace refocal
