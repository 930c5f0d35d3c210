#include "simulate/random.hpp"
#include "simulate/scenes.hpp"

namespace refocal::simulate::scenes {

Scan spectrogram() {
  constexpr Index kSampleRate = 48000;
  const auto pitch_at = [](double time) { return 5e3 + 3e3 * time + 1.5e3 * std::sin(kTwoPi * 3 * time); };
  const Axis times = stepped_axis("time", kSampleRate, 1.0 / kSampleRate, "s");
  Random random;
  std::vector<double> pressure;
  double phase = 0;
  for (const double time : times.coordinates) {
    phase += kTwoPi * pitch_at(time) / kSampleRate;
    const double loudness = std::exp(-std::pow((time - 0.5) / 0.42, 20));
    const double whistle = loudness * (std::sin(phase) + 0.1 * std::sin(2 * phase));
    const double click = gaussian(std::remainder(time - 0.1, 0.2), 15e-6);
    pressure.push_back(0.3 * whistle + 0.1 * std::cos(kTwoPi * 1500 * time) + 0.5 * click + random.normal(0.001));
  }
  std::vector<double> pitch;
  for (const double time : evenly(0, 1, 101)) pitch.push_back(pitch_at(time));
  Scan scan = record({times}, pressure, Scalar::float32);
  scan.beside = {list_of("pitch", "Hz", pitch)};
  return scan;
}

}  // namespace refocal::simulate::scenes
