#include "stages/focus/backproject/upsampling.hpp"

#include <bit>

#include "ops/fft/fused_fft.hpp"
#include "stages/focus/backproject/trace.hpp"

namespace refocal::backproject {
namespace {

/// A table has this many samples in each 1 / bandwidth.
constexpr Index kOversampling = 16;

double sinc(double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }

/// Linear interpolation multiplies the table's spectrum by sinc^2(bin / size). This gain undoes that, and leaves only
/// the spectrum's images as error.
double droop_gain(Index signed_bin, Index size) {
  return 1 / std::pow(sinc(static_cast<double>(signed_bin) / static_cast<double>(size)), 2);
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

Lengths choose_lengths(const Sampling& sampling) {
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
  const Index padded = smooth_size(min_padded);
  return {padded, smooth_size(static_cast<Index>(std::ceil(min_factor))) * padded};
}

}  // namespace

Upsampling upsample_time(const Sampling& sampling, DType input) {
  const Band band = sampling.band;
  const Lengths lengths = choose_lengths(sampling);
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
  // it. The table starts one sample early, which leaves room to interpolate at the record's very start.
  const auto filter = [=](std::span<Gather> gathers) {
    std::vector<Number> response(size);
    for (Index lag = -record; lag <= record; ++lag) {
      response[floor_mod(lag + 1, size)] = impulse_response(band, static_cast<double>(lag) / rate);
    }
    response = spectrum_of(std::move(response));
    const double scale = sampling.gain / (sampling.rate * static_cast<double>(size));
    for (Index bin = 0; bin < size; ++bin) {
      const Index signed_bin = 2 * bin < size ? bin : bin - size;
      gathers[bin] = {floor_mod(signed_bin, padded), response[bin] * scale * droop_gain(signed_bin, size)};
    }
  };
  const auto crop = [](std::span<Gather> gathers) {
    for (Index sample = 0; Gather & gather : gathers) gather.source = sample++;
  };
  // Past the record's end, a table needs only the neighbours that interpolation reads.
  const Index kept = std::min(record + 3, size);
  const auto position = [&](double sample) { return 1 + factor * sample; };
  return {
      .map = {input, {{padded, to_baseband, FftKind::forward}, {size, filter, FftKind::inverse}, {kept, crop}}},
      .frequency = middle,
      .rate = rate,
      .first_time = sampling.start - 1 / rate,
      .record = std::pair{position(-kRecordSlack), position(static_cast<double>(sampling.samples - 1) + kRecordSlack)},
      .fastest = std::max({std::abs(band.low), std::abs(band.high), rate / (2 * kOversampling)})};
}

Upsampling upsample_frequencies(double first, double last, Index count, DType input) {
  const auto size = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(kOversampling * count)));
  const Index middle = count / 2;
  const double step = count > 1 ? (last - first) / static_cast<double>(count - 1) : 0;
  const auto centre = [=](std::span<Gather> gathers) {
    for (Index sample = 0; sample < count; ++sample) {
      gathers[floor_mod(sample - middle, size)] = {sample,
                                                   droop_gain(sample - middle, size) / static_cast<double>(count)};
    }
  };
  const double rate = step * static_cast<double>(size);
  return {.map = {input, {{size, centre, FftKind::inverse}}},
          .frequency = first + step * static_cast<double>(middle),
          .rate = rate,
          .fastest = std::max({std::abs(first), std::abs(last), std::abs(rate) / (2 * kOversampling)})};
}

}  // namespace refocal::backproject
