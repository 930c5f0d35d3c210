#include "simulate/echoes.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/platform/tbb_executor.hpp"

namespace refocal::simulate {
namespace {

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
  if (trace.one_way) out = 0;
  return {trace.tx_delay + out + back.seconds - 2 * trace.reference_range / medium.speeds.front(),
          scatterer.strength * experiment.beam(back.sine)};
}

/// Calls `add` with each echo, and with the samples of its trace.
template <class Add>
Samples sum_echoes(const Experiment& experiment, Index samples, const Add& add) {
  Samples all(std::ssize(experiment.traces) * samples);
  make_tbb_executor(available_threads())->parallel_for(std::ssize(experiment.traces), [&](Index trace) {
    for (const Scatterer& scatterer : experiment.scatterers)
      add(echo_of(experiment, experiment.traces[trace], scatterer), &all[trace * samples]);
  });
  return all;
}

}  // namespace

std::vector<Scatterer> scatterers_at(const std::vector<Point>& points, double strength) {
  std::vector<Scatterer> scatterers;
  for (const Point point : points) scatterers.push_back({point, strength});
  return scatterers;
}

std::function<double(double)> gaussian_beam(double deviation) {
  return [deviation](double sine) { return gaussian(sine, deviation); };
}

Samples time_samples(const Experiment& experiment, const Pulse& pulse, const Recording& recording) {
  // The pulse is cut off this many standard deviations from its peak, where its envelope is below 4e-6.
  constexpr double kPulseHalfWidth = 5;
  const double duration = 1 / (kTwoPi * pulse.spread);
  const double carrier = recording.carrier.value_or(0);
  const double step = 1 / (recording.sample_rate * duration);
  const double narrowing = std::exp(-step * step);
  const std::complex<double> turn = std::polar(1.0, kTwoPi * (pulse.frequency - carrier) / recording.sample_rate);
  const auto first_after = [&](double time) {
    const double sample = std::ceil((time - recording.start_time) * recording.sample_rate);
    return static_cast<Index>(std::clamp(sample, 0.0, static_cast<double>(recording.samples)));
  };
  return sum_echoes(experiment, recording.samples, [&](Echo echo, std::complex<double>* trace) {
    const Index first = first_after(echo.time - kPulseHalfWidth * duration);
    const Index end = first_after(echo.time + kPulseHalfWidth * duration);
    if (first == end) return;
    // The pulse is the exponential of a quadratic, so the ratio of neighbouring samples changes by a constant factor.
    const double time = recording.time_of(first);
    const double lag = (time - echo.time) / duration;
    const double phase = pulse.phase + kTwoPi * (pulse.frequency * (time - echo.time) - carrier * time);
    std::complex<double> value = echo.amplitude * std::polar(std::exp(-lag * lag / 2), phase);
    std::complex<double> ratio = turn * std::exp(-(lag + step / 2) * step);
    for (Index sample = first; sample < end; ++sample) {
      trace[sample] += recording.carrier ? value : value.real();
      value *= ratio;
      ratio *= narrowing;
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
