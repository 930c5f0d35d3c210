#pragma once

// An output as ImageJ sees it: planes of (y, x), along time, z and channel in that order.

#include <array>

#include "io/formats/tiff/dimension.hpp"
#include "io/output/content.hpp"

namespace refocal::tiff {

struct Hyperstack {
  /// A letter of "TZCYXS" for each of the output's axes, or Q for one of length 1 that ImageJ does not see.
  std::string letters;
  /// Along each letter of "TZCYXS". Steps are positive, and known only if they are even and have a unit.
  std::array<Dimension, 6> dimensions;

  /// Throws InputError with what ImageJ lacks for this output, and the stage that would help.
  static Hyperstack of(const OutputArray& output);

  [[nodiscard]] const Dimension& along(char letter) const;
  [[nodiscard]] Index planes() const { return along('T').length * along('Z').length * along('C').length; }
};

}  // namespace refocal::tiff
