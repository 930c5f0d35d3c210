#include "stages/focus/stolt/padding.hpp"

#include <algorithm>
#include <limits>
#include <numbers>

namespace refocal::stolt {
namespace {

/// How far aside a point at this depth below the top of a layer can lie, if a wave gets there in this time.
/// By Fermat's principle, time >= p x + sum of d sqrt(1 / speed^2 - p^2) for every horizontal slowness p, and for the
/// ray's own the two are equal. So each p that is tried gives a bound.
double farthest_aside(std::span<const UpperLayer> above, UpperLayer own, double min_slowness, double time) {
  const auto bound = [&](double angle) {
    const double p = min_slowness * std::sin(angle);
    const auto delay = [p](UpperLayer layer) {
      return layer.thickness * std::sqrt(layer.slowness * layer.slowness - p * p);
    };
    double left = time - delay(own);
    for (const UpperLayer layer : above) left -= delay(layer);
    return std::max(left, 0.0) / p;
  };
  // The bounds have one minimum, and the angles crowd where a late record has it.
  constexpr double kAngleRatio = 0.9;
  double angle = std::numbers::pi / 2;
  double lowest = bound(angle);
  while (bound(kAngleRatio * angle) < lowest) lowest = bound(angle *= kAngleRatio);
  return lowest;
}

}  // namespace

double with_diffraction(double traces) {
  constexpr double kMinMargin = 8;
  return traces + 2 * std::sqrt(traces) + kMinMargin;
}

double traces_to_pad(const Scan& scan, double spacing) {
  const Band& band = scan.sampling.band;
  const Medium& medium = scan.medium;
  // The band spreads each sample over a few times 1 / bandwidth. One that the record does not resolve is a slip.
  const double resolution = scan.sampling.rate / static_cast<double>(scan.sampling.samples);
  const double ringing = 4 / std::max(band.high - std::max(band.low, 0.0), resolution);
  const double time = std::max(scan.sampling.end(), -scan.sampling.start) + ringing;
  const auto [shallowest, deepest] = std::minmax(scan.depths.front(), scan.depths.back());

  // In each layer that the image enters, echoes get farthest at its shallowest depth. What is recorded before time 0
  // goes above depth 0, as in a mirror.
  std::vector<UpperLayer> above;
  double aside = 0;
  double fastest = 0;
  double top = 0;
  for (std::size_t layer = 0; layer < medium.speeds.size() && (layer == 0 || top <= deepest); ++layer) {
    const bool is_last = layer == medium.thicknesses.size();
    const double slowness = 2 / medium.speeds[layer];
    fastest = std::max(fastest, medium.speeds[layer]);
    if (is_last || shallowest < top + medium.thicknesses[layer]) {
      const double depth = std::max({shallowest - top, -deepest, 0.0});
      double farthest = farthest_aside(above, {slowness, depth}, 2 / fastest, time);
      if (const double sine = medium.speeds[layer] / fastest; sine < 1 && scan.max_aside > 0)
        farthest = std::min(farthest, 2 * scan.max_aside + (deepest - top) * sine / std::sqrt(1 - sine * sine));
      aside = std::max(aside, farthest);
    }
    if (is_last) break;
    above.push_back({slowness, medium.thicknesses[layer]});
    top += medium.thicknesses[layer];
  }
  // Traces far apart hold no steep wave: its sine is at most speed / (4 frequency spacing).
  if (band.low > 0) aside = std::min(aside, fastest * time / 2 * fastest / (4 * band.low * spacing));

  return with_diffraction(aside / spacing);
}

double farthest_above(const Medium& medium) {
  // The steepest ray that enters the last layer runs along its top.
  double aside = 0;
  for (std::size_t layer = 0; layer < medium.thicknesses.size(); ++layer) {
    const double sine = medium.speeds[layer] / medium.speeds.back();
    if (sine >= 1) return std::numeric_limits<double>::infinity();
    aside += medium.thicknesses[layer] * sine / std::sqrt(1 - sine * sine);
  }
  return aside;
}

Scan without_far_waves(Scan scan, double width) {
  const Band& band = scan.sampling.band;
  const Medium& medium = scan.medium;
  const std::size_t last = medium.layer_at(std::max(scan.depths.front(), scan.depths.back()));
  const auto fastest = static_cast<std::size_t>(
      std::ranges::max_element(medium.speeds.begin(), medium.speeds.begin() + static_cast<Index>(last) + 1) -
      medium.speeds.begin());
  if (fastest == last) return scan;
  const double wavelength = medium.speeds[fastest] / (std::max(band.low, 0.0) + band.high);
  constexpr double kFresnelZones = 3;
  const double aside = width + kFresnelZones * std::sqrt(wavelength * medium.top_of(last));

  // A fade over few cycles of the waves' phase would itself diffract into the image, as it does in a thin layer.
  constexpr double kMinCycles = 5;
  const double thickness = medium.thicknesses[fastest];
  const auto cycles = [&](double way) { return thickness * thickness / std::hypot(thickness, way) / wavelength; };
  if (cycles(aside) - cycles(2 * aside) < kMinCycles) return scan;

  const double all = traces_to_pad(scan, scan.spacing[1]);
  scan.max_aside = aside;
  if (2 * traces_to_pad(scan, scan.spacing[1]) > all) scan.max_aside = 0;
  return scan;
}

double ringing_time(const Band& band) { return 2 / std::max(band.taper, band.width() / 16); }

Scan without_late_samples(Scan scan, double width) {
  Sampling& sampling = scan.sampling;
  const Medium& medium = scan.medium;
  const double deepest = std::max({scan.depths.front(), scan.depths.back(), 0.0});
  const double slowest = std::ranges::min(std::span(medium.speeds).first(medium.layer_at(deepest) + 1));
  // No ray takes longer than the straight one.
  const double latest = std::hypot(medium.time_at(deepest), 2 * width / slowest);
  const double fade = std::ceil((ringing_time(sampling.band) + width / slowest) * sampling.rate);
  const double needed = std::ceil(std::max(latest - sampling.start, 0.0) * sampling.rate) + 2 * fade;
  if (needed < static_cast<double>(sampling.samples)) {
    sampling.samples = static_cast<Index>(needed);
    scan.fades[1] = static_cast<Index>(fade);
  }
  return scan;
}

}  // namespace refocal::stolt
