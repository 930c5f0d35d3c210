#include "simulate/diffraction.hpp"

#include "engine/backends/cpu/fft.hpp"
#include "engine/core/error.hpp"

namespace refocal::simulate {

FreeSpace::FreeSpace(const Camera& camera, double wavelength, double length) : side_(camera.side) {
  const double width = static_cast<double>(side_) * camera.pitch;
  std::vector<double> sines;
  for (Index bin = 0; bin < 2 * side_; ++bin)
    sines.push_back(static_cast<double>(bin < side_ ? bin : bin - 2 * side_) * wavelength / (2 * width));
  for (const double sine_x : sines) {
    for (const double sine_y : sines) {
      const double cosine = std::sqrt(std::max(1 - sine_x * sine_x - sine_y * sine_y, 0.0));
      // A wave that moves aside by more than the frame's width misses it, and would wrap round here.
      const bool arrives = std::max(std::abs(sine_x), std::abs(sine_y)) * length < width * cosine;
      gains_.emplace_back(std::polar(arrives ? 1.0 : 0.0, kTwoPi * length / wavelength * (cosine - 1)));
    }
  }
}

Samples FreeSpace::propagate(const Samples& field) const {
  REFOCAL_CHECK(std::ssize(field) == side_ * side_);
  const Index padded = 2 * side_;
  std::vector<std::complex<float>> waves(padded * padded);
  const auto wave_at = [&](Index pixel) -> auto& { return waves[pixel / side_ * padded + pixel % side_]; };
  const auto transform = [&](FftKind kind) {
    cpu::transform_now({.kind = kind, .sizes = {padded, padded}}, waves.data(), waves.data());
  };
  for (Index pixel = 0; pixel < side_ * side_; ++pixel) wave_at(pixel) = std::complex<float>(field[pixel] - 1.0);
  transform(FftKind::forward);
  for (Index bin = 0; bin < padded * padded; ++bin) waves[bin] *= gains_[bin] / static_cast<float>(padded * padded);
  transform(FftKind::inverse);
  Samples arrived(field.size());
  for (Index pixel = 0; pixel < side_ * side_; ++pixel) arrived[pixel] = wave_at(pixel) + 1.0F;
  return arrived;
}

}  // namespace refocal::simulate
