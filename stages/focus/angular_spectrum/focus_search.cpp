#include "stages/focus/angular_spectrum/focus_search.hpp"

namespace refocal {
namespace {

/// The depth of focus of the finest detail that the samples hold is wavelength / (1 - cos), for the steepest wave.
double min_depth_of_focus(const Propagation& propagation) {
  const double sine = std::min(propagation.wavelength / (2 * std::ranges::min(propagation.spacing)), 1.0);
  return propagation.wavelength * (1 + std::sqrt(1 - sine * sine)) / (sine * sine);
}

std::vector<double> widening_scan(const ScanSpacing& spacing, double low, double high) {
  std::vector<double> distances{low};
  while (distances.back() < high) {
    const double last = distances.back();
    distances.push_back(std::clamp(last + spacing.at(last), std::nextafter(last, high), high));
  }
  return distances;
}

}  // namespace

void FocusSearch::plan(const Propagation& propagation, double from, double to, double width) {
  constexpr double kMinSteps = 16;
  constexpr double kMaxCheapSteps = 512;
  constexpr int kHalvings = 10;
  const double low = std::min(from, to);
  const double high = std::max(from, to);
  // Far away, only waves at small angles reach the frame, and the depth of focus is 2 wavelength (distance / width)^2.
  ScanSpacing spacing{min_depth_of_focus(propagation), (high - low) / kMinSteps,
                      2 * propagation.wavelength / (width * width)};
  double even_steps = std::max(std::ceil((high - low) / spacing.finest), kMinSteps);
  if (max_steps) even_steps = std::min(even_steps, static_cast<double>(*max_steps));
  std::vector<double> scan;
  if (!max_steps && even_steps > kMaxCheapSteps) scan = widening_scan(spacing, low, high);
  if (scan.empty() || even_steps <= static_cast<double>(scan.size())) {
    spacing = {(high - low) / even_steps, (high - low) / even_steps};
    scan.clear();
    for (Index step = 0; step <= static_cast<Index>(even_steps); ++step)
      scan.push_back(std::lerp(low, high, static_cast<double>(step) / even_steps));
  }
  if (from > to) std::ranges::reverse(scan);

  range = DistanceRange::between(from, to);
  scanned = std::ssize(scan);
  for (const double distance : scan) trials.push_back({.relative = false, .distance = distance});
  for (int halving = 1; halving <= kHalvings; ++halving) {
    for (const double side : {1, -1})
      trials.push_back({.steps = std::ldexp(side, -halving), .spacing = spacing, .low = low, .high = high});
  }
}

ChoiceKernel FocusSearch::choice(Index trial) const {
  return {.metric = metric,
          .sign = minimise ? -1.0 : 1.0,
          .pixels = static_cast<double>(y.count * x.count),
          .trial = trials.at(trial),
          .number = trial,
          .scanned = scanned,
          .is_last = trial + 1 == std::ssize(trials)};
}

}  // namespace refocal
