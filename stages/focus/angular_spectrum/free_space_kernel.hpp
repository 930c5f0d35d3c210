#pragma once

// These are the formulas of propagation in free space. Lengths are in wavelengths, z is not negative, and all of them
// leave out the phase exp(2 pi i z) of a wave along the axis.

#include "ops/rotation.hpp"
#include "stages/focus/angular_spectrum/free_space.hpp"
#include "stages/focus/angular_spectrum/gain_planes.hpp"

namespace refocal {

template <class Real>
struct Waves {
  using Value = Complex<Real>;

  static constexpr double kPi = std::numbers::pi;

  REFOCAL_HD static Value value(double re, double im) { return {static_cast<Real>(re), static_cast<Real>(im)}; }

  /// A plane wave is exp(2 pi i (c r - z)), with r = z + excess and c = sqrt(1 - lateral). `lateral` is the squared
  /// sine of its angle.
  REFOCAL_HD static Value propagating(double lateral, double z, double excess = 0) {
    const double cosine = std::sqrt(1 - lateral);
    return rotation<Real>(cosine * excess - z * lateral / (1 + cosine));
  }

  /// Extends propagating() to evanescent waves, for which c is imaginary and the wave decays.
  REFOCAL_HD static Value plane(double lateral, double z, double excess = 0) {
    if (lateral <= 1) return propagating(lateral, z, excess);
    return rotation<Real>(-z) * static_cast<Real>(std::exp(-2 * kPi * std::sqrt(lateral - 1) * (z + excess)));
  }

  /// The Rayleigh-Sommerfeld wave from a point, at a lateral offset of z * sqrt(slope_squared), is
  ///   (1 / (2 pi r) - i) exp(2 pi i (r - z)) z / r^2
  REFOCAL_HD static Value from_point(double slope_squared, double z) {
    const double secant = std::sqrt(1 + slope_squared);
    const double amplitude = 1 / (z * (1 + slope_squared));
    return value(amplitude * amplitude * secant / (2 * kPi), -amplitude) *
           rotation<Real>(z * slope_squared / (1 + secant));
  }

  /// The wave from a line along which its sine is sqrt(lateral), at an offset of z * slope across the line, is
  ///   i pi c H1(2 pi c r) exp(-2 pi i z) z / r
  /// By Hankel's integral for H1, that is plane() times z / r times the mean of sqrt(u / (4 pi r^2) - i c / r) under
  /// the weight sqrt(u) exp(-u). Gauss's rule with two nodes gives that mean.
  REFOCAL_HD static Value from_line(double lateral, double slope, double z) {
    const double secant = std::sqrt(1 + slope * slope);
    const double per_r = 1 / (z * secant);
    const double curvature = std::sqrt(std::abs(1 - lateral)) * per_r;
    const auto root = [&](double node) {
      const double re = (lateral > 1 ? curvature : 0) + node / (4 * kPi) * per_r * per_r;
      const double im = lateral > 1 ? 0 : curvature;
      const double size = std::sqrt(re * re + im * im);
      return value(std::sqrt((size + re) / 2), -std::sqrt(std::max(size - re, 0.0) / 2));
    };
    const Value mean =
        root(0.91886117) * static_cast<Real>(0.81622777) + root(4.08113883) * static_cast<Real>(0.18377223);
    return mean * plane(lateral, z, z * slope * slope / (1 + secant)) * static_cast<Real>(1 / secant);
  }

  /// The leading term of from_line(), for a real c, is sqrt(c / r) exp(2 pi i (c r - z - 1/8)) z / r.
  REFOCAL_HD static Value from_distant_line(double lateral, double slope, double z) {
    const double secant = std::sqrt(1 + slope * slope);
    const double cosine = std::sqrt(1 - lateral);
    return rotation<Real>(cosine * z * slope * slope / (1 + secant) - z * lateral / (1 + cosine) - 0.125) *
           static_cast<Real>(std::sqrt(cosine / (z * secant * secant * secant)));
  }

  /// Samples hold no wave past Nyquist's frequency, and the band's two ends add i (-1)^n R / (pi (R^2 - n^2)) times the
  /// wave there to the impulse response at sample n. R is how many samples that wave moves over `path`, and `lateral`
  /// is its sine squared.
  REFOCAL_HD static Value from_band_edge(const FreeSpace::Side& side, double n, double path, double lateral) {
    const double per_shift = std::sqrt(std::max(1 - lateral, 0.0)) * side.spacing / (path * side.steepest);
    const double sign = 1 - 4 * std::abs(n / 2 - std::rint(n / 2));
    return value(0, sign * per_shift / (kPi * (1 - n * n * per_shift * per_shift)));
  }
};

/// Fills those planes of gains that have `far_axes` far axes: with the impulse response along those, and the transfer
/// function along the others. Other planes stay as they are in `earlier`, or become 0 if that is null.
template <class Real>
struct FreeSpaceKernel {
  using Side = FreeSpace::Side;
  using Value = Complex<Real>;
  using Wave = Waves<Real>;

  GainPlanes planes;
  FreeSpace space;
  int far_axes = 0;
  double scale = 1;
  /// This may point to the same memory as `to`.
  const Value* earlier;
  Value* to;

  /// The sine of the angle of the wave in bin n, along an axis that is not far.
  REFOCAL_HD static double sine(const Side& side, const BoxAxis& axis, double n) {
    return n * (1 / (static_cast<double>(axis.size) * side.spacing));
  }

  /// Whether two of the frame's samples lie n apart.
  REFOCAL_HD static bool joins_two_samples(const Side& side, double n) {
    return std::abs(n) < static_cast<double>(side.frame);
  }

  /// The least shift, in samples, at which waves begin to fade. It is infinite unless some would go round the grid and
  /// come back into the frame, and over so short a way that the grid could not resolve the fading.
  [[nodiscard]] REFOCAL_HD double fading_start(const Side& side, const BoxAxis& axis, double z) const {
    const auto room = static_cast<double>(axis.size - side.frame);
    const double lateral = space.y.steepest * space.y.steepest + space.x.steepest * space.x.steepest;
    const bool wraps = z * side.steepest > room * side.spacing * std::sqrt(std::max(1 - lateral, 0.0));
    if (!wraps || z * z < static_cast<double>(axis.size) * side.spacing) return std::numeric_limits<double>::infinity();
    return std::max(room / 2, static_cast<double>(side.frame));
  }

  /// Falls from 1 to 0 as 1 - 3 t^2 + 2 t^3, while t = shift - 1 goes from 0 to 1.
  REFOCAL_HD static double fading(double shift) {
    const double t = std::min(std::max(shift - 1, 0.0), 1.0);
    return 1 - t * t * (3 - 2 * t);
  }

  [[nodiscard]] REFOCAL_HD Value far_along_one(const Side& side, double n, double other_sine, double z) const {
    if (!joins_two_samples(side, n)) return {};
    const double lateral = other_sine * other_sine;
    const double at_edge = lateral + side.steepest * side.steepest;
    return Wave::from_line(lateral, n * side.spacing / z, z) * static_cast<Real>(side.spacing) +
           Wave::from_band_edge(side, n, z, at_edge) * Wave::propagating(std::min(at_edge, 1.0), z);
  }

  /// The wave from one axis's band edge, which spreads along the other as from a line.
  REFOCAL_HD static Value edge_wave(const Side& side, double n, const Side& other, double slope, double z) {
    const double lateral = std::min(side.steepest * side.steepest, 1.0);
    return Wave::from_band_edge(side, n, z * std::sqrt(1 + slope * slope), lateral) *
           Wave::from_distant_line(lateral, slope, z) * static_cast<Real>(other.spacing);
  }

  /// Adds the wave from a point, those from the band's four edges, and those from its corners. The test comes last, so
  /// that the compiler can hoist what a row's samples share.
  [[nodiscard]] REFOCAL_HD Value far_along_both(double ny, double nx, double z) const {
    const Side& y = space.y;
    const Side& x = space.x;
    const double y_slope = ny * (y.spacing / z);
    const double x_slope = nx * (x.spacing / z);
    const double at_corner = std::min(y.steepest * y.steepest + x.steepest * x.steepest, 1.0);
    const Value response =
        Wave::from_point(y_slope * y_slope + x_slope * x_slope, z) * static_cast<Real>(y.spacing * x.spacing) +
        edge_wave(y, ny, x, x_slope, z) + edge_wave(x, nx, y, y_slope, z) +
        Wave::from_band_edge(x, nx, z, at_corner) *
            (Wave::from_band_edge(y, ny, z, at_corner) * Wave::propagating(at_corner, z));
    return joins_two_samples(y, ny) && joins_two_samples(x, nx) ? response : Value{};
  }

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const double distance = planes.distance(row);
    const double z = std::abs(distance);
    const Index first = planes.offset(row);
    const double ny = planes.y.signed_bin(planes.y_index(row));
    const double y_sine = sine(space.y, planes.y, ny);
    // For a negative distance, the gains are the conjugates.
    const auto fill = [&, re = static_cast<Real>(scale),
                       im = static_cast<Real>(distance < 0 ? -scale : scale)](auto at) {
      for (const Index column : columns) {
        const Value gain = at(planes.x.signed_bin(column));
        to[first + column] = {gain.re * re, gain.im * im};
      }
    };
    if (space.far_axes(z) != far_axes) {
      if (earlier == to) return;
      for (const Index column : columns) to[first + column] = earlier != nullptr ? earlier[first + column] : Value{};
    } else if (far_axes == 2) {
      fill([&](double nx) { return far_along_both(ny, nx, z); });
    } else if (z > space.y.far) {
      fill([&](double nx) { return far_along_one(space.y, ny, sine(space.x, planes.x, nx), z); });
    } else if (z > space.x.far) {
      fill([&](double nx) { return far_along_one(space.x, nx, y_sine, z); });
    } else {
      const double y_shift = z * std::abs(y_sine) / (space.y.spacing * fading_start(space.y, planes.y, z));
      const double x_shift = z / (space.x.spacing * fading_start(space.x, planes.x, z));
      fill([&](double nx) {
        const double x_sine = sine(space.x, planes.x, nx);
        const double lateral = y_sine * y_sine + x_sine * x_sine;
        if (y_shift == 0 && x_shift == 0) return Wave::plane(lateral, z);
        const double secant = 1 / std::sqrt(std::max(1 - lateral, 1e-30));
        return Wave::plane(lateral, z) *
               static_cast<Real>(fading(y_shift * secant) * fading(x_shift * std::abs(x_sine) * secant));
      });
    }
    planes.mirror(to, row, columns);
  }
};

}  // namespace refocal
