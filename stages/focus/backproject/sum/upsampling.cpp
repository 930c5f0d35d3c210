#include "stages/focus/backproject/sum/upsampling.hpp"

#include <bit>

#include "ops/fft/fused_fft.hpp"
#include "stages/focus/backproject/sum/four_taps.hpp"

namespace refocal::backproject {
namespace {

/// A table for linear interpolation has this many samples in each 1 / bandwidth.
constexpr Index kOversampling = 16;
/// The filter's response fades over this many of a table's samples beyond the record.
constexpr double kMinFade = 20;

double sinc(double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }

/// Interpolation multiplies the table's spectrum by its own, which for the linear kind is sinc^2(bin / size). This gain
/// undoes that, and leaves only the spectrum's images as error.
double droop_gain(Index signed_bin, Index size, Interpolation interpolation) {
  const double frequency = static_cast<double>(signed_bin) / static_cast<double>(size);
  if (interpolation == Interpolation::linear) return 1 / std::pow(sinc(frequency), 2);
  // This is Simpson's rule over the half of the taps that lie before the point.
  constexpr int kIntervals = 16;
  double sum = 0;
  for (int i = 0; i <= kIntervals; ++i) {
    const double fraction = static_cast<double>(i) / kIntervals;
    const std::array<double, 4> taps = four_taps(fraction);
    const double angle = 2 * std::numbers::pi * frequency;
    const double value = taps[0] * std::cos(angle * (fraction + 1)) + taps[1] * std::cos(angle * fraction);
    sum += value * (i % kIntervals == 0 ? 1 : 2 + i % 2 * 2);
  }
  return 3 * kIntervals / (2 * sum);
}

/// The band's impulse response at baseband. With T its taper and W = width - T, that is the raised cosine's:
///   W sinc(W t) pi/4 (sinc(T t + 1/2) + sinc(T t - 1/2))
double impulse_response(const Band& band, double time) {
  const double flat = band.width() - band.taper;
  return flat * sinc(flat * time) * std::numbers::pi / 4 *
         (sinc(band.taper * time + 0.5) + sinc(band.taper * time - 0.5));
}

/// A trace is transformed at one length, and back at a greater one.
struct Lengths {
  Index padded;
  Index upsampled;
};

Lengths lengths_for_linear(const Sampling& sampling) {
  constexpr Index kMaxFusedLength = 16384;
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

/// Takes the pair that transforms fastest, counting a finer table than is needed as slower to sum.
Lengths lengths_for_four_taps(const Sampling& sampling) {
  const double min_factor = kFourTapOversampling * sampling.band.width() / sampling.rate;
  const double min_padded = 2 * (static_cast<double>(sampling.samples) + kMinFade / min_factor);
  const auto cost_of = [](Index length) {
    constexpr double kCostOfMixedRadix = 2;
    return static_cast<double>(length) *
           (std::has_single_bit(static_cast<std::uint64_t>(length)) ? 1 : kCostOfMixedRadix);
  };
  Lengths best{};
  double least = std::numeric_limits<double>::infinity();
  const Index first = fast_size(static_cast<Index>(std::ceil(min_padded)));
  for (Index padded = first; padded < 2 * first; padded = fast_size(padded + 1)) {
    const double needed = min_factor * static_cast<double>(padded);
    const Index shortest = fast_size(static_cast<Index>(std::ceil(needed)));
    for (const Index upsampled : {shortest, static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(shortest)))}) {
      const double cost = (cost_of(padded) + cost_of(upsampled)) * std::pow(static_cast<double>(upsampled) / needed, 2);
      if (cost < least) std::tie(least, best) = std::pair{cost, Lengths{padded, upsampled}};
    }
  }
  return best;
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
  const Lengths lengths = is_linear ? lengths_for_linear(sampling) : lengths_for_four_taps(sampling);
  // The table starts and ends with the neighbours that interpolation reads at the record's very ends.
  const Index lead = is_linear ? 1 : 2;
  const Index padded = lengths.padded;
  const Index size = lengths.upsampled;
  const double factor = static_cast<double>(size) / static_cast<double>(padded);
  const Index record = ceil_div(sampling.samples * size, padded);
  const double middle = (band.low + band.high) / 2;
  const double rate = factor * sampling.rate;

  const auto to_baseband = [=](std::span<Gather> gathers) {
    for (Index sample = 0; sample < sampling.samples; ++sample) {
      gathers[sample] = {sample, phasor((sampling.carrier - middle) * sampling.time_of(static_cast<double>(sample)))};
    }
  };
  // The band's own gains would convolve circularly, so this uses its response, cut where the record can no longer see
  // it.
  const auto filter = [=](std::span<Gather> gathers) {
    std::vector<Number> response(size);
    for (Index lag = -(size - 1) / 2; 2 * lag < size; ++lag) {
      if (const double share = fade(lag, record, size); share > 0)
        response[floor_mod(lag + lead, size)] = share * impulse_response(band, static_cast<double>(lag) / rate);
    }
    response = spectrum_of(std::move(response));
    const double scale = sampling.gain / (sampling.rate * static_cast<double>(size));
    for (Index bin = 0; bin < size; ++bin) {
      const Index signed_bin = 2 * bin < size ? bin : bin - size;
      gathers[bin] = {floor_mod(signed_bin, padded),
                      response[bin] * scale * droop_gain(signed_bin, size, interpolation)};
    }
  };
  const auto crop = [](std::span<Gather> gathers) {
    for (Index sample = 0; Gather & gather : gathers) gather.source = sample++;
  };
  const Index kept = std::min(record + 2 * lead + 1, size);
  const auto position = [&](double sample) { return static_cast<double>(lead) + factor * sample; };
  return {
      .map = {input, {{padded, to_baseband, FftKind::forward}, {size, filter, FftKind::inverse}, {kept, crop}}},
      .frequency = middle,
      .rate = rate,
      .first_time = sampling.start - static_cast<double>(lead) / rate,
      .record = std::pair{position(-kRecordSlack), position(static_cast<double>(sampling.samples - 1) + kRecordSlack)},
      .fastest = std::max({std::abs(band.low), std::abs(band.high), rate / (2 * kOversampling)})};
}

Upsampling upsample_frequencies(double first, double last, Index count, DType input, Interpolation interpolation) {
  const double min_size = interpolation == Interpolation::linear
                              ? static_cast<double>(kOversampling * count)
                              : std::max(kFourTapOversampling * static_cast<double>(count), double{kOversampling});
  const auto size = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(std::ceil(min_size))));
  const Index middle = count / 2;
  const double step = count > 1 ? (last - first) / static_cast<double>(count - 1) : 0;
  const auto centre = [=](std::span<Gather> gathers) {
    for (Index sample = 0; sample < count; ++sample) {
      gathers[floor_mod(sample - middle, size)] = {
          sample, droop_gain(sample - middle, size, interpolation) / static_cast<double>(count)};
    }
  };
  const double rate = step * static_cast<double>(size);
  return {.map = {input, {{size, centre, FftKind::inverse}}},
          .frequency = first + step * static_cast<double>(middle),
          .rate = rate,
          .fastest = std::max({std::abs(first), std::abs(last), std::abs(rate) / (2 * kOversampling)})};
}

}  // namespace refocal::backproject
