#include "stages/focus/stolt/frequency_samples.hpp"

#include "engine/backends/fft.hpp"
#include "engine/core/text.hpp"
#include "stages/focus/spaced_axis.hpp"

namespace refocal::stolt {
namespace {

/// The record goes on beyond both ends of its period and fades out over this many samples, so that an echo at an end
/// keeps its shape. That is 16 times the length of an echo, which widens the spectrum by little.
constexpr Index kFadeSamples = 32;

}  // namespace

FrequencySamples::FrequencySamples(const Options& options, const ArraySpec& traces)
    : count_(traces.shape.back()), size_(smooth_size(2 * count_)), is_complex_(traces.dtype.complex) {
  refuse_time_options(options);
  const Value& frequency = options["frequency"];
  const auto [first, last] = as_interval(frequency);
  if (count_ == 1) frequency.fail("stolt needs several frequencies to tell depths apart; angular-spectrum focuses one");
  if (first == last || std::min(first, last) < 0) frequency.refuse("two different frequencies, neither below 0");
  first_ = first;
  step_ = (last - first) / static_cast<double>(count_ - 1);
  if (count_ > kMaxCoordinates)
    frequency.fail(text("stolt takes up to {} frequencies, not {}", kMaxCoordinates, count_));
}

std::vector<double> FrequencySamples::default_depths(const Medium& medium) const {
  const double step = medium.depth_at(period()) / static_cast<double>(count_);
  std::vector<double> depths;
  for (Index i = 0; i < count_; ++i) depths.push_back(step * static_cast<double>(i));
  return depths;
}

Sampling FrequencySamples::sampling_for(const Scan& scan, const Value& z, std::vector<std::string>& warnings) const {
  const auto [shallowest, deepest] = std::minmax(scan.depths.front(), scan.depths.back());
  const double early = scan.medium.time_at(shallowest);
  const double late = scan.medium.time_at(deepest);
  // Real samples hold each echo at its time t and again at -t, which is also the period less t.
  const double span = is_complex_ ? period() : period() / 2;
  if (!is_complex_ && (early < 0 || late > span)) {
    z.fail(
        text("real frequency samples cannot tell a depth from its mirror image about 0 or {0:g} m; give complex "
             "ones, or a z from 0 to {0:g} if no echo comes from deeper",
             scan.medium.depth_at(span)));
  }
  if (late - early > 2 * period()) {
    const std::string cause = text("z goes from {:g} to {:g} m, but frequencies {:g} Hz apart repeat after {:g} m; {}",
                                   shallowest, deepest, std::abs(step_), scan.medium.depth_at(period()), kUnitsHint);
    if (kSuspectShare * (late - early) > period()) z.fail(cause);
    warnings.push_back(z.located(cause));
  }

  const double start = late <= span ? std::min(early, 0.0) : early;
  const double rate = static_cast<double>(size_) / period();
  const double first_sample = std::floor(start * rate) - kFadeSamples;
  const double end_sample = std::ceil(std::max(start + span, late) * rate) + kFadeSamples;
  const auto [low, high] = std::minmax({first_, first_ + step_ * static_cast<double>(count_ - 1)});
  // Phases are formed in double, which would have no digits left for them.
  constexpr double kMaxCycles = 0x1p40;
  if (!(std::max(high, rate) * std::max(-first_sample, end_sample) / rate < kMaxCycles))
    z.fail(text("depths to {:g} m do not fit frequencies from {:g} to {:g} Hz; {}", deepest, low, high, kUnitsHint));
  // The band's slopes lie outside the frequencies, and outside what the fades add to them.
  const double guard = rate / 8;
  return {.samples = static_cast<Index>(end_sample - first_sample),
          .rate = rate,
          .start = first_sample / rate,
          .carrier = first_ + step_ * static_cast<double>(count_ >> 1),
          .band = {std::max(low - guard, 0.0), high + guard, std::min(guard, low) / 2}};
}

ArrayId FrequencySamples::add_time_samples(ArrayId traces, const Sampling& sampling, GraphBuilder& builder) const {
  const auto to_bins = [count = count_, size = size_, sign = step_ < 0 ? -1 : 1](std::span<Gather> gathers) {
    for (Index n = 0; n < count; ++n)
      gathers[floor_mod(sign * (n - count / 2), size)] = {n, 1 / static_cast<double>(count)};
  };
  const auto repeat = [first = std::llround(sampling.start * sampling.rate), size = size_](std::span<Gather> gathers) {
    const Index samples = std::ssize(gathers);
    for (Index i = 0; i < samples; ++i)
      gathers[i] = {floor_mod(first + i, size), fade_in(std::min(i, samples - 1 - i), kFadeSamples)};
  };
  traces = builder.to_working(traces);
  const ArraySpec spec = builder.spec(traces);
  return builder.apply(make_line_step(text("inverse FFT {} to time samples", size_), spec,
                                      {{spec.dtype, {{size_, to_bins, FftKind::inverse}, {sampling.samples, repeat}}}}),
                       {traces});
}

}  // namespace refocal::stolt
