#pragma once

// Stolt's change of variable, from frequency to vertical wavenumber. Wavenumbers are in cycles a metre.

#include "engine/runtime/columns.hpp"
#include "stages/common/band.hpp"
#include "stages/common/box_axis.hpp"

namespace refocal::stolt {

/// Spectra are interpolated by a Kaiser-Bessel kernel. Dividing the traces by its transform beforehand lets four taps
/// do what a windowed sinc needs eight for.
struct Interpolator {
  static constexpr int kTaps = 4;
  /// The best for traces that are padded twice.
  static constexpr double kBeta = 9;

  /// At up to kTaps / 2 bins from the centre. This is the series of the Bessel function I0.
  template <class Real>
  REFOCAL_HD static Real weight(Real bins) {
    const Real y = static_cast<Real>(kBeta * kBeta / 4) * (1 - bins * bins * Real{4.0 / (kTaps * kTaps)});
    return series<Real, 0>(y, 1);
  }

  static double transform(double cycles_a_bin) {
    const double root = std::sqrt(kBeta * kBeta - std::pow(std::numbers::pi * kTaps * cycles_a_bin, 2));
    return kTaps * std::sinh(root) / root;
  }

 private:
  template <class Real, int kTerm>
  REFOCAL_HD static Real series(Real y, double coefficient) {
    constexpr int kLastTerm = 12;
    if constexpr (kTerm == kLastTerm) {
      return static_cast<Real>(coefficient);
    } else {
      return static_cast<Real>(coefficient) + y * series<Real, kTerm + 1>(y, coefficient / ((kTerm + 1) * (kTerm + 1)));
    }
  }
};

/// What is kept of each trace's spectrum.
struct Spectrum {
  Band band;
  double carrier;
  /// The spectra's phases are relative to this time, in the middle of the record.
  double centre_time;
  double bins_per_hertz;
  /// Counted from the carrier.
  Index first_bin;
  Index bins;
};

struct UpperLayer {
  /// Wavenumber per hertz, there and back: 2 / speed.
  double slowness;
  double thickness;
};

/// One layer's grid of vertical wavenumbers, which are multiples of 1 / period.
struct WavenumberGrid {
  Index layer;
  double speed;
  /// Of this layer and those above.
  double fastest;
  double period;
  /// Of the layer's first output, below its top.
  double first_depth;
  Index first_bin;
  Index bins;
  /// Bins this far apart look the same at the output's depths, and are added up. At most `bins`.
  Index slots;
};

/// A row for each (batch, ky, kx), and a column for each slot.
template <class Real>
struct RemapKernel {
  Box lateral;
  std::array<double, 2> spacing;
  Spectrum spectrum;
  WavenumberGrid grid;
  const UpperLayer* above;
  Real scale;
  const Complex<Real>* from;
  Complex<Real>* to;
  Index to_pitch;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    Index rest = row;
    const double kx = lateral[2].cycles_a_sample(take_digit(rest, lateral[2].count)) / spacing[1];
    const double ky = lateral[1].cycles_a_sample(rest % lateral[1].count) / spacing[0];
    const double across = kx * kx + ky * ky;
    // The integral's limits, in bins. Below the first, the wave is out of the band or evanescent in some layer.
    const auto bin_at = [&](double frequency) {
      const double k = 2 * frequency / grid.speed;
      return grid.period * std::sqrt(std::max(k * k - across, 0.0));
    };
    const double low = bin_at(std::max(spectrum.band.low, std::sqrt(across) * grid.fastest / 2));
    const double high = bin_at(spectrum.band.high);
    const double step = 1 / grid.period;
    for (const Index slot : columns) {
      Complex<Real> sum{};
      for (Index index = slot; index < grid.bins; index += grid.slots) {
        const auto bin = static_cast<double>(grid.first_bin + index);
        const auto share = static_cast<Real>(std::min(bin + 0.5, high) - std::max(bin - 0.5, low));
        if (share > 0) sum = sum + integrand(from + row * spectrum.bins, across, bin * step, step) * share;
      }
      to[row * to_pitch + slot] = sum * scale;
    }
  }

 private:
  [[nodiscard]] REFOCAL_HD Complex<Real> integrand(const Complex<Real>* line, double across, double kz,
                                                   double step) const {
    const double k = std::sqrt(kz * kz + across);
    const double frequency = k * grid.speed * 0.5;
    double turns = kz * grid.first_depth - (frequency - spectrum.carrier) * spectrum.centre_time;
    for (Index layer = 0; layer < grid.layer; ++layer) {
      const double upper = frequency * above[layer].slowness;
      turns += above[layer].thickness * std::sqrt(std::max(upper * upper - across, 0.0));
    }
    // The Jacobian is the cosine of the wave's angle. At kz = 0, Euler and Maclaurin's correction stands in for kz.
    const auto vertical = static_cast<Real>(kz > 0 ? kz : step * (1.0 / 6));
    Real gain = vertical < static_cast<Real>(k) ? vertical / static_cast<Real>(k) : 1;
    if (spectrum.band.taper > 0) gain *= spectrum.band.gain<Real>(frequency);
    return interpolate(line, frequency) * quick_rotation(static_cast<Real>(turns - std::rint(turns))) * gain;
  }

  [[nodiscard]] REFOCAL_HD Complex<Real> interpolate(const Complex<Real>* line, double frequency) const {
    const double position =
        (frequency - spectrum.carrier) * spectrum.bins_per_hertz - static_cast<double>(spectrum.first_bin + 1);
    const double whole = std::floor(position);
    const auto first = std::clamp<Index>(static_cast<Index>(whole), 0, spectrum.bins - Interpolator::kTaps);
    const auto fraction = static_cast<Real>(position - whole);
    Complex<Real> sum{};
    for (int tap = 0; tap < Interpolator::kTaps; ++tap) {
      add_product(sum, line[first + tap], Interpolator::weight(fraction + static_cast<Real>(1 - tap)));
    }
    return sum;
  }
};

}  // namespace refocal::stolt
