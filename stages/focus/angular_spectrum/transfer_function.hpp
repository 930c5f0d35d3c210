#pragma once

#include <array>

#include "engine/planning/step.hpp"
#include "stages/focus/angular_spectrum/transfer_kernel.hpp"
#include "stages/options/arrays.hpp"

namespace refocal {

struct Propagation {
  /// In the medium.
  double wavelength = 0;
  /// Along y and x.
  std::array<double, 2> spacing{};
  bool band_limit = false;

  /// For a chunk of a step whose domain ends in (ky, kx).
  [[nodiscard]] Transfer transfer(const Signature& signature, const Region& domain) const;
};

/// A step without inputs. It makes the gains ([distance,] ky, kx) for frames of this size, with the FFT's 1/N in them.
/// Being a step, it is computed once for all frames where it fits, and tile by tile where it does not.
std::shared_ptr<const Step> make_transfer_function(const Propagation& propagation, const HostArray& distances,
                                                   const Shape& size, Scalar precision);

}  // namespace refocal
