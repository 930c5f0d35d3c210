#pragma once

// This is Stolt's change of variable, from frequency f to vertical wavenumber kz. Wavenumbers are in cycles per metre.
// With k = 2 f / speed = sqrt(kx^2 + ky^2 + kz^2), and S the spectrum of the traces,
//   I(ky, kx, kz) = scale band(f) (kz / k) S(ky, kx, f) exp(2 pi i phase)
//   phase = kz first_depth + sum over the layers above of thickness sqrt((f slowness)^2 - kx^2 - ky^2)
// A grid that leaves x for later has k = sqrt(ky^2 + kz^2), but the same phase in the layers above.

#include "engine/backends/columns.hpp"
#include "ops/box_axis.hpp"
#include "ops/fft/band.hpp"

namespace refocal::stolt {

/// Spectra are interpolated by a Kaiser-Bessel kernel. Dividing the traces by its transform beforehand lets four taps
/// do what a windowed sinc needs eight for.
struct Interpolator {
  static constexpr int kTaps = 4;
  /// This shape parameter is the best for traces that are padded to twice their length.
  static constexpr double kBeta = 9;

  /// Computes I0(kBeta sqrt(1 - (2 bins / kTaps)^2)) by the Bessel function's series, at up to kTaps / 2 bins from the
  /// centre.
  template <class Real>
  REFOCAL_HD static Real weight(Real bins) {
    const Real y = static_cast<Real>(kBeta * kBeta / 4) * (1 - bins * bins * Real{4.0 / (kTaps * kTaps)});
    return series<Real, 0>(y, 1);
  }

  /// The kernel's Fourier transform at v is kTaps sinh(r) / r, with r = sqrt(kBeta^2 - (pi kTaps v)^2).
  static double transform(double cycles_per_bin) {
    const double root = std::sqrt(kBeta * kBeta - std::pow(std::numbers::pi * kTaps * cycles_per_bin, 2));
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
  double carrier = 0;
  /// The spectra's phases are relative to this time, in the middle of the record.
  double centre_time = 0;
  double bins_per_hertz = 0;
  /// The first bin that is kept, counted from the carrier.
  Index first_bin = 0;
  Index bins = 0;
};

struct UpperLayer {
  /// The two-way slowness 2 / speed, which is the wavenumber per hertz.
  double slowness;
  double thickness;
};

/// One layer's grid of vertical wavenumbers, which are multiples of 1 / period.
struct WavenumberGrid {
  double speed;
  /// The highest speed of this layer and those above.
  double fastest;
  double period;
  /// The depth of the layer's first output, below its top.
  double first_depth;
  Index first_bin;
  Index bins;
  /// Bins this far apart alias at the output's depths, so they are added up in one slot. There are at most `bins`
  /// slots.
  Index slots;
  /// How many equivalent layers stand for all that lies above.
  Index upper_layers;
  /// Whether the migration along x within this layer is left to a second sweep.
  bool defers_x;
  /// Waves fade out as their way aside in the layers above grows from this length to twice it. 0 keeps them all.
  double max_aside;
};

/// A chunk's lateral wavenumbers along one axis. If it has them all, k and -k are remapped together.
struct LateralAxis {
  BoxAxis bins;
  /// The wavenumber per bin.
  double step = 0;

  [[nodiscard]] REFOCAL_HD bool is_whole() const { return bins.count == bins.size; }
  [[nodiscard]] REFOCAL_HD Index distinct() const { return is_whole() ? bins.size / 2 + 1 : bins.count; }
  /// Returns the index of -k, or the index itself if the chunk does not pair them.
  [[nodiscard]] REFOCAL_HD Index twin(Index index) const { return is_whole() && index > 0 ? bins.size - index : index; }
};

REFOCAL_HD inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Evaluates I, with a row for each batch and distinct (ky, kx), and a column for each slot. Without layers
/// above, it is compiled without their terms, which would spill registers.
template <class Real, bool kIsBelowLayers>
struct RemapKernel {
  static constexpr int kTwins = 4;
  static constexpr Index kBinsPerFetch = 128 / sizeof(Complex<Real>);

  LateralAxis y;
  LateralAxis x;
  Spectrum spectrum;
  WavenumberGrid grid{};
  const UpperLayer* above = nullptr;
  Real scale;
  const Complex<Real>* from;
  Complex<Real>* to;
  Index to_pitch = 0;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Index j = take_digit(row, x.distinct());
    const Index i = take_digit(row, y.distinct());
    const auto line = [&](Index down, Index along) { return (row * y.bins.count + down) * x.bins.count + along; };
    const std::array<Index, kTwins> lines{line(i, j), line(i, x.twin(j)), line(y.twin(i), j),
                                          line(y.twin(i), x.twin(j))};
    const std::array<bool, kTwins> is_own{true, x.twin(j) != j, y.twin(i) != i, x.twin(j) != j && y.twin(i) != i};
    // The lines are fetched while the first taps are worked out. Indexing `lines` here would take it out of registers.
    for (const Index column : columns) {
      if (column >= ceil_div(spectrum.bins, kBinsPerFetch) * kTwins) break;
      const Index line_number = line((column & 2) != 0 ? y.twin(i) : i, (column & 1) != 0 ? x.twin(j) : j);
      prefetch(from + line_number * spectrum.bins + column / kTwins * kBinsPerFetch);
    }
    const double kx = x.bins.signed_bin(j) * x.step;
    const double ky = y.bins.signed_bin(i) * y.step;
    const double across_above = kx * kx + ky * ky;
    const double across = grid.defers_x ? ky * ky : across_above;
    // These are the integral's limits, in bins. Below the first, the wave is out of the band or evanescent in some
    // layer.
    const auto bin_at = [&](double frequency) {
      const double k = 2 * frequency / grid.speed;
      return grid.period * std::sqrt(std::max(k * k - across, 0.0));
    };
    const double low = bin_at(std::max(spectrum.band.low, std::sqrt(across_above) * grid.fastest / 2));
    const double high = bin_at(spectrum.band.high);
    const double step = 1 / grid.period;
    for (const Index slot : columns) {
      std::array<Complex<Real>, kTwins> sums{};
      for (Index index = slot; index < grid.bins; index += grid.slots) {
        const auto bin = static_cast<double>(grid.first_bin + index);
        const auto share = static_cast<Real>(std::min(bin + 0.5, high) - std::max(bin - 0.5, low));
        if (share <= 0) continue;
        const Taps taps = taps_for(across, across_above, bin * step, step);
        // Twins are added in pairs and without a test of each, so that a GPU waits for their loads together.
        const auto add = [&](auto... twins) {
          (add_product(sums[twins], taps.of(from + lines[twins] * spectrum.bins), taps.gain * share), ...);
        };
        is_own[2] ? add(0, 1, 2, 3) : add(0, 1);
      }
      for (int n = 0; n < kTwins; ++n) {
        if (is_own[n]) to[lines[n] * to_pitch + slot] = sums[n];
      }
    }
  }

 private:
  /// The weights and the gain that give the integrand at one wavenumber from a line's spectrum.
  struct Taps {
    Index first;
    std::array<Real, Interpolator::kTaps> weights;
    Complex<Real> gain;

    [[nodiscard]] REFOCAL_HD Complex<Real> of(const Complex<Real>* line) const {
      Complex<Real> sum{};
      for (int tap = 0; tap < Interpolator::kTaps; ++tap) add_product(sum, line[first + tap], weights[tap]);
      return sum;
    }
  };

  /// A ray moves aside by thickness tan(angle) in each layer.
  [[nodiscard]] REFOCAL_HD Real aperture_gain(double across, double frequency) const {
    Real aside = 0;
    for (Index layer = 0; layer < grid.upper_layers; ++layer) {
      const double upper = frequency * above[layer].slowness;
      const auto vertical = static_cast<Real>(upper * upper - across);
      if (vertical <= 0) return across > 0 ? 0 : 1;
      aside += static_cast<Real>(above[layer].thickness) * std::sqrt(static_cast<Real>(across) / vertical);
    }
    const Real share = std::clamp<Real>(2 - aside / static_cast<Real>(grid.max_aside), 0, 1);
    return share * share * (3 - 2 * share);
  }

  [[nodiscard]] REFOCAL_HD Taps taps_for(double across, double across_above, double kz, double step) const {
    const double k = std::sqrt(kz * kz + across);
    const double frequency = k * grid.speed * 0.5;
    double cycles = kz * grid.first_depth - (frequency - spectrum.carrier) * spectrum.centre_time;
    for (Index layer = 0; kIsBelowLayers && layer < grid.upper_layers; ++layer) {
      const double upper = frequency * above[layer].slowness;
      cycles += above[layer].thickness * std::sqrt(std::max(upper * upper - across_above, 0.0));
    }
    // The Jacobian is the cosine of the wave's angle. At kz = 0, Euler and Maclaurin's correction stands in for kz.
    const auto vertical = static_cast<Real>(kz > 0 ? kz : step * (1.0 / 6));
    Real gain = vertical < static_cast<Real>(k) ? scale * (vertical / static_cast<Real>(k)) : scale;
    if (kIsBelowLayers && grid.max_aside > 0) gain *= aperture_gain(across_above, frequency);
    if (spectrum.band.taper > 0) gain *= spectrum.band.gain<Real>(frequency);

    const double position =
        (frequency - spectrum.carrier) * spectrum.bins_per_hertz - static_cast<double>(spectrum.first_bin + 1);
    const double whole = std::floor(position);
    Taps taps{std::clamp<Index>(static_cast<Index>(whole), 0, spectrum.bins - Interpolator::kTaps),
              {},
              quick_rotation(static_cast<Real>(cycles - std::rint(cycles))) * gain};
    for (int tap = 0; tap < Interpolator::kTaps; ++tap) {
      taps.weights[tap] = Interpolator::weight(static_cast<Real>(position - whole) + static_cast<Real>(1 - tap));
    }
    return taps;
  }
};

}  // namespace refocal::stolt
