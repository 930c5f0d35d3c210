#pragma once

// Stolt's migration and backprojection by their defining integrals and sums. They share no code with the product.

#include <optional>

#include "tests/support/arrays.hpp"

namespace refocal::test::reference {

struct Recording {
  double rate = 0;
  double start = 0;
  double carrier = 0;
  /// Low, high and taper. Default: all, with no taper.
  std::optional<std::array<double, 3>> band;
  /// Whether a trace's baseline is taken away, where that is no signal.
  bool demean = true;
};

/// Traces of small whole numbers: first with an offset each that single precision only just holds, and then without.
std::pair<Array, Array> with_and_without_offsets(const ArraySpec& spec, Random& random);

/// Traces that are 0 but for a unipolar bang at their start, of one kind each: short, long, clipped and slowly fading.
Array bangs(Index samples);

struct Stolt {
  Recording recording;
  std::vector<double> spacing;
  std::vector<double> speeds;
  std::vector<double> thicknesses;
  std::vector<double> depths;
  /// The lateral axes' sizes, once padded.
  Shape padded;
};

Array focus(const Array& input, const Stolt& options);

using Position = std::array<double, 3>;

struct Shot {
  Position rx{};
  Position tx{};
  double delay = 0;
  double reference_range = 0;
  Number weight = 1;
};

struct Backprojection {
  Recording recording;
  /// Instead of a recording.
  std::optional<std::array<double, 2>> frequencies;
  std::vector<Shot> shots;
  bool plane_waves = false;
  double speed = 0;
  double f_number = 0;
  double tx_f_number = 0;
  std::vector<Position> points;
};

/// From (frames..., shots..., samples) to the values of (frames..., points...).
std::vector<Number> focus(const Array& input, const Backprojection& options);

}  // namespace refocal::test::reference
