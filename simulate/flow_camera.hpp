#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/array_spec.hpp"

namespace refocal::simulate {

/// Records in-line holograms of small particles in a channel, 4 mm before its pixels of 3.45 um, in light of 633 nm.
/// It is quick enough to stand in for a real camera.
class FlowCamera {
 public:
  static constexpr Index kRows = 360;
  static constexpr Index kColumns = 480;
  static constexpr double kPitch = 3.45e-6;

  FlowCamera();

  /// The counts of one frame.
  [[nodiscard]] std::vector<std::uint16_t> expose(Index frame) const;

 private:
  /// What one particle adds to the intensity round it.
  std::vector<float> rings_;
};

}  // namespace refocal::simulate
