#include "stages/focus/backproject/sum/upsampling.hpp"

#include <bit>

#include "ops/fft/fused_fft.hpp"
#include "stages/focus/backproject/sum/five_taps.hpp"

namespace refocal::backproject {
namespace {

/// A table for linear interpolation has this many samples in each 1 / bandwidth.
constexpr Index kOversampling = 16;
/// The filter's response fades over this many of a table's samples beyond the record.
constexpr double kMinFade = 32;

double sinc(double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }

/// Interpolation multiplies the table's spectrum by its own, which for the linear kind is sinc^2(frequency). This gain
/// undoes that, and leaves only the spectrum's images as error. The frequency is in cycles per sample.
double droop_gain(double frequency, Interpolation interpolation) {
  if (interpolation == Interpolation::linear) return 1 / std::pow(sinc(frequency), 2);
  if (std::abs(frequency) > 0.5) return 0;
  // This is Simpson's rule over the fractions.
  constexpr int kIntervals = 12;
  double sum = 0;
  for (int i = 0; i <= kIntervals; ++i) {
    const double fraction = static_cast<double>(i) / kIntervals;
    for (double distance = fraction + 1.5; const double tap : five_taps(fraction))
      sum += tap * std::cos(2 * std::numbers::pi * frequency * distance--) * (i % kIntervals == 0 ? 1 : 2 + i % 2 * 2);
  }
  return 3 * kIntervals / sum;
}

/// Five taps lie round the nearest sample, which the sum finds as the one below a point that is half a sample later.
double delay_of(Interpolation interpolation) { return interpolation == Interpolation::linear ? 0 : 0.5; }

/// The band's impulse response at baseband. With T its taper and W = width - T, that is the raised cosine's:
///   W sinc(W t) pi/4 (sinc(T t + 1/2) + sinc(T t - 1/2))
double impulse_response(const Band& band, double time) {
  const double flat = band.width() - band.taper;
  return flat * sinc(flat * time) * std::numbers::pi / 4 *
         (sinc(band.taper * time + 0.5) + sinc(band.taper * time - 0.5));
}

/// A trace is transformed at one length and back at another, and the table takes every `stride`-th sample of that.
struct Lengths {
  Index padded = 0;
  Index upsampled = 0;
  Index stride = 1;
};

constexpr Index kMinFusedLength = 512;
constexpr Index kMaxFusedLength = 16384;

Lengths lengths_for_linear(const Sampling& sampling) {
  constexpr double kMinResolutionCells = 32;
  const double relative_width = sampling.band.width() / sampling.rate;
  const double min_factor = std::max(kOversampling * relative_width * (1 - 1e-5), 1.0);
  const Index min_padded = 2 * sampling.samples + 2;
  // A GPU is several times as fast at a power of two. The factor is then a fraction, which makes the ends of the
  // filter's response ring, so those must be faint.
  if (relative_width * static_cast<double>(sampling.samples) >= kMinResolutionCells) {
    Index padded = fast_size(min_padded);
    const auto needs = [&](Index length) {
      return static_cast<Index>(std::ceil(min_factor * static_cast<double>(length)));
    };
    const auto upsampled = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(needs(padded))));
    if (upsampled <= kMaxFusedLength) {
      while (needs(fast_size(padded + 1)) <= upsampled) padded = fast_size(padded + 1);
      return {padded, upsampled};
    }
  }
  const Index factor = smooth_size(static_cast<Index>(std::ceil(min_factor)));
  const Index padded = smooth_size(2 * (sampling.samples + ceil_div(static_cast<Index>(kMinFade), factor)));
  return {padded, factor * padded};
}

/// Whole factors let both transforms have one length, which a GPU then does in one kernel.
Lengths lengths_for_five_taps(const Sampling& sampling) {
  const double min_factor = kFiveTapOversampling * sampling.band.width() / sampling.rate;
  const double max_stride = static_cast<double>(sampling.samples) / kMinFade;
  const auto stride = static_cast<Index>(std::max(std::min(1 / min_factor, max_stride), 1.0));
  const Index min_padded = 2 * (sampling.samples + static_cast<Index>(kMinFade) * stride);
  const Index padded =
      min_padded <= kMaxFusedLength
          ? std::max(static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(min_padded))), kMinFusedLength)
          : fast_size(min_padded);
  return {padded, min_factor > 1 ? 2 * padded : padded, stride};
}

/// A response that is cut off has a wide spectrum, which the table would alias. So where there is room it fades
/// smoothly, from the record's length to half of the table's.
double fade(Index lag, Index record, Index size) {
  const double room = static_cast<double>(size) / 2 - static_cast<double>(record);
  const auto beyond = static_cast<double>(std::abs(lag) - record);
  if (room < kMinFade / 2) return beyond <= 0 ? 1 : 0;
  constexpr double kWidths = 5.7;
  return std::erfc(kWidths * (beyond / room - 0.5)) / 2;
}

}  // namespace

Upsampling upsample_time(const Sampling& sampling, DType input, Interpolation interpolation) {
  const Band band = sampling.band;
  const bool is_linear = interpolation == Interpolation::linear;
  const Lengths lengths = is_linear ? lengths_for_linear(sampling) : lengths_for_five_taps(sampling);
  // The table starts and ends with the neighbours that interpolation reads at the record's very ends.
  const Index lead = is_linear ? 1 : 2;
  const Index padded = lengths.padded;
  const Index size = lengths.upsampled;
  const double factor = static_cast<double>(size) / static_cast<double>(padded);
  const Index record = ceil_div(sampling.samples * size, padded);
  const double middle = (band.low + band.high) / 2;
  const double rate = factor * sampling.rate;
  const Index stride = lengths.stride;

  const auto to_baseband = [=](std::span<Gather> gathers) {
    for (Index sample = 0; sample < sampling.samples; ++sample) {
      gathers[sample] = {sample, phasor((sampling.carrier - middle) * sampling.time_of(static_cast<double>(sample)))};
    }
  };
  // The band's own gains would convolve circularly, so this uses its response, which ends where the record can no
  // longer see it.
  const auto filter = [=](std::span<Gather> gathers) {
    std::vector<Number> response(size);
    for (Index lag = -(size - 1) / 2; 2 * lag < size; ++lag) {
      if (const double share = fade(lag, record, size); share > 0)
        response[floor_mod(lag + lead * stride, size)] =
            share * impulse_response(band, static_cast<double>(lag) / rate);
    }
    response = spectrum_of(std::move(response));
    const double scale = sampling.gain / (sampling.rate * static_cast<double>(size));
    for (Index bin = 0; bin < size; ++bin) {
      const Index signed_bin = 2 * bin < size ? bin : bin - size;
      gathers[bin] = {
          floor_mod(signed_bin, padded),
          response[bin] * scale *
              droop_gain(static_cast<double>(signed_bin * stride) / static_cast<double>(size), interpolation)};
    }
  };
  const auto crop = [stride](std::span<Gather> gathers) {
    for (Index sample = 0; Gather & gather : gathers) gather.source = stride * sample++;
  };
  const Index kept = std::min(ceil_div(record, stride) + 2 * lead + 1, size);
  const auto position = [&](double sample) {
    return static_cast<double>(lead) + delay_of(interpolation) + factor / static_cast<double>(stride) * sample;
  };
  return {
      .map = {input, {{padded, to_baseband, FftKind::forward}, {size, filter, FftKind::inverse}, {kept, crop}}},
      .frequency = middle,
      .rate = rate / static_cast<double>(stride),
      .start = position(-sampling.start * sampling.rate),
      .record = std::pair{position(-kRecordSlack), position(static_cast<double>(sampling.samples - 1) + kRecordSlack)},
      .fastest = std::max({std::abs(band.low), std::abs(band.high), rate / (2 * kOversampling)})};
}

Upsampling upsample_frequencies(double first, double last, Index count, DType input, Interpolation interpolation) {
  const double min_size = interpolation == Interpolation::linear
                              ? static_cast<double>(kOversampling * count)
                              : std::max(kFiveTapOversampling * static_cast<double>(count), double{kOversampling});
  const auto size = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(std::ceil(min_size))));
  const Index middle = count / 2;
  const double step = count > 1 ? (last - first) / static_cast<double>(count - 1) : 0;
  const auto centre = [=](std::span<Gather> gathers) {
    for (Index sample = 0; sample < count; ++sample) {
      gathers[floor_mod(sample - middle, size)] = {
          sample, droop_gain(static_cast<double>(sample - middle) / static_cast<double>(size), interpolation) /
                      static_cast<double>(count)};
    }
  };
  const double rate = step * static_cast<double>(size);
  return {.map = {input, {{size, centre, FftKind::inverse}}},
          .frequency = first + step * static_cast<double>(middle),
          .rate = rate,
          .start = delay_of(interpolation),
          .fastest = std::max({std::abs(first), std::abs(last), std::abs(rate) / (2 * kOversampling)})};
}

}  // namespace refocal::backproject
