#include "simulate/echoes.hpp"

#include <algorithm>
#include <numbers>

#include "engine/core/error.hpp"

namespace refocal::simulate {
namespace {

constexpr double kTwoPi = 2 * std::numbers::pi;

struct Echo {
  double time;
  double amplitude;
};

Echo echo_of(const Experiment& experiment, const Trace& trace, const Scatterer& scatterer) {
  const Medium& medium = experiment.medium;
  const Point at = scatterer.position;
  const Ray back = trace_ray(medium, trace.rx, at);
  double out = trace.tx ? trace_ray(medium, *trace.tx, at).seconds : back.seconds;
  if (const std::optional<Point>& along = trace.tx_direction) {
    REFOCAL_CHECK(!trace.tx && medium.thicknesses.empty() && !medium.bar);
    out = (at.x * along->x + at.y * along->y + at.z * along->z) / medium.speeds.front();
  }
  return {trace.tx_delay + out + back.seconds - 2 * trace.reference_range / medium.speeds.front(),
          scatterer.strength * experiment.beam(back.sine)};
}

/// Calls `add` with each echo, and with the samples of its trace.
template <class Add>
Samples sum_echoes(const Experiment& experiment, Index samples, const Add& add) {
  Samples all(std::ssize(experiment.traces) * samples);
  for (std::complex<double>* next = all.data(); const Trace& trace : experiment.traces) {
    for (const Scatterer& scatterer : experiment.scatterers) add(echo_of(experiment, trace, scatterer), next);
    next += samples;
  }
  return all;
}

}  // namespace

Samples time_samples(const Experiment& experiment, const Pulse& pulse, const Recording& recording) {
  // The pulse is cut off this many standard deviations from its peak, where its envelope is below 4e-6.
  constexpr double kPulseHalfWidth = 5;
  const double duration = 1 / (kTwoPi * pulse.spread);
  const auto first_after = [&](double time) {
    const double sample = std::ceil((time - recording.start_time) * recording.sample_rate);
    return static_cast<Index>(std::clamp(sample, 0.0, static_cast<double>(recording.samples)));
  };
  return sum_echoes(experiment, recording.samples, [&](Echo echo, std::complex<double>* trace) {
    const Index end = first_after(echo.time + kPulseHalfWidth * duration);
    for (Index sample = first_after(echo.time - kPulseHalfWidth * duration); sample < end; ++sample) {
      const double time = recording.time_of(sample);
      const double lag = time - echo.time;
      const double envelope = echo.amplitude * std::exp(-lag * lag / (2 * duration * duration));
      const double phase = kTwoPi * (pulse.frequency * lag - recording.carrier.value_or(0) * time);
      trace[sample] += envelope * std::complex(std::cos(phase), recording.carrier ? std::sin(phase) : 0);
    }
  });
}

Samples frequency_samples(const Experiment& experiment, const std::vector<double>& frequencies) {
  return sum_echoes(experiment, std::ssize(frequencies), [&](Echo echo, std::complex<double>* next) {
    for (const double frequency : frequencies)
      *next++ += echo.amplitude * std::polar(1.0, -kTwoPi * frequency * echo.time);
  });
}

}  // namespace refocal::simulate
