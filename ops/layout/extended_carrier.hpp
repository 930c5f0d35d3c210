#pragma once

namespace refocal {

/// What the extension of an axis knows of a carrier before the run, which gives its frequencies.
struct ExtendedCarrier {
  /// The carrier has a frequency for each of its `entries`, and `entry` is this axis's.
  int entry = 0;
  int entries = 1;
  /// How far the envelope's frequencies reach, in cycles per sample. It is above 0.
  double radius = 1;
};

}  // namespace refocal
