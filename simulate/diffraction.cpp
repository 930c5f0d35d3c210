#include "simulate/diffraction.hpp"

// The engine has faster transforms, but the stages use those.
#include <unsupported/Eigen/FFT>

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
  Eigen::FFT<float> fft;
  std::vector<std::complex<float>> line(padded);
  std::vector<std::complex<float>> spectrum(padded);
  std::vector<std::complex<float>> rows(side_ * padded);
  for (Index row = 0; row < side_; ++row) {
    for (Index column = 0; column < side_; ++column)
      line[column] = std::complex<float>(field[row * side_ + column] - 1.0);
    fft.fwd(&rows[row * padded], line.data(), padded);
  }
  for (Index column = 0; column < padded; ++column) {
    for (Index row = 0; row < padded; ++row) line[row] = row < side_ ? rows[row * padded + column] : 0;
    fft.fwd(spectrum.data(), line.data(), padded);
    for (Index bin = 0; bin < padded; ++bin) spectrum[bin] *= gains_[column * padded + bin];
    fft.inv(line.data(), spectrum.data(), padded);
    for (Index row = 0; row < side_; ++row) rows[row * padded + column] = line[row];
  }
  Samples arrived;
  for (Index row = 0; row < side_; ++row) {
    fft.inv(line.data(), &rows[row * padded], padded);
    for (Index column = 0; column < side_; ++column) arrived.emplace_back(line[column] + 1.0F);
  }
  return arrived;
}

}  // namespace refocal::simulate
