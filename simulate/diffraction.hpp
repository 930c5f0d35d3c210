#pragma once

#include "simulate/camera.hpp"

namespace refocal::simulate {

/// The way of light of one wavelength from a thin object to a camera, as a sum of plane waves. Round the frame the
/// field is 1, and light that leaves the frame is lost.
class FreeSpace {
 public:
  /// The wavelength is that in the medium.
  FreeSpace(const Camera& camera, double wavelength, double length);

  /// Phases count from that of a plane wave along the axis. Several threads may call it at once.
  [[nodiscard]] Samples propagate(const Samples& field) const;

 private:
  Index side_;
  /// For a frame that is padded to twice its side.
  std::vector<std::complex<float>> gains_;
};

}  // namespace refocal::simulate
