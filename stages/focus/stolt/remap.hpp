#pragma once

#include "engine/graph/step.hpp"
#include "stages/focus/stolt/remap_kernel.hpp"

namespace refocal::stolt {

struct Remapping {
  /// How many axes before the last are wavenumbers.
  std::size_t lateral = 0;
  std::array<double, 2> spacing{};
  Spectrum spectrum{};
  /// Turns the traces' DFT into their analytic signal's spectrum.
  double scale = 0;
  /// Each layer has a grid, and their slots follow each other in the result.
  std::vector<WavenumberGrid> grids;
  /// The layers above each grid, listed for one grid after the other.
  std::vector<UpperLayer> layers;
};

std::shared_ptr<const Step> make_remap(Signature signature, Remapping remapping);

}  // namespace refocal::stolt
