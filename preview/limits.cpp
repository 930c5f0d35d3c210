#include "preview/limits.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace refocal {
namespace {

/// One pixel in this many is left out at each end.
constexpr Index kPixelsPerOutlier = 1000;
/// In a smaller image every pixel counts.
constexpr Index kFewestForOutliers = 64;
/// A peak is resolved if most of the 3 x 3 pixels round it reach this share of its height.
constexpr double kShoulder = 0.25;
/// Noise differs between neighbours by at least this share of what it does between distant pixels.
constexpr double kNoiseRoughness = 0.9;
/// Points stand out from noise by at most this many times its range, which leaves the noise visible.
constexpr double kHeadroom = 3;

std::vector<double> finite_values(const Levels& levels) {
  std::vector<double> values;
  std::ranges::copy_if(levels.values, std::back_inserter(values), [](double value) { return std::isfinite(value); });
  return values;
}

/// The lowest and the highest but for `count` at each end. It reorders the values.
ScaleLimits without_outer(std::vector<double>& values, Index count) {
  const auto ranked = [&](Index rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values[rank];
  };
  const Index last = std::ssize(values) - 1;
  count = std::min(count, last / 2);
  return {ranked(count), ranked(last - count)};
}

/// An instrument spreads a point over several pixels, while a fault of the sensor has no shoulders.
bool is_resolved(const Levels& levels, Index pixel, double background) {
  const Index row = pixel / levels.width;
  const Index column = pixel % levels.width;
  const double height = levels.values[pixel] - background;
  Index votes = 0;
  for (Index y = std::max<Index>(row - 1, 0); y < std::min(row + 2, levels.height); ++y) {
    for (Index x = std::max<Index>(column - 1, 0); x < std::min(column + 2, levels.width); ++x) {
      const double value = levels.values[y * levels.width + x];
      if (std::isfinite(value)) votes += (value - background) / height >= kShoulder ? 1 : -1;
    }
  }
  return votes > 0;
}

/// The mean difference, within the limits, between pixels that are `lag` apart in storage order.
double roughness(const Levels& levels, const ScaleLimits& limits, Index lag) {
  const auto at = [&](Index pixel) { return std::clamp(levels.values[pixel], limits.low, limits.high); };
  double sum = 0;
  double count = 0;
  for (Index pixel = lag; pixel < std::ssize(levels.values); ++pixel) {
    const double difference = std::abs(at(pixel) - at(pixel - lag));
    if (std::isnan(difference)) continue;
    sum += difference;
    ++count;
  }
  return sum / count;
}

bool is_noise(const Levels& levels, const ScaleLimits& limits) {
  const double distant = roughness(levels, limits, levels.height / 3 * levels.width + levels.width / 3);
  const auto is_rough = [&](Index lag) { return roughness(levels, limits, lag) >= kNoiseRoughness * distant; };
  return is_rough(1) && (levels.height == 1 || is_rough(levels.width));
}

}  // namespace

ScaleLimits percentile_limits(const Levels& levels, double percent) {
  std::vector<double> values = finite_values(levels);
  if (values.empty()) return {};
  return without_outer(values, static_cast<Index>(percent * static_cast<double>(values.size()) / 100));
}

ScaleLimits automatic_limits(const Levels& levels) {
  std::vector<double> values = finite_values(levels);
  const Index count = std::ssize(values);
  if (count < kFewestForOutliers) return percentile_limits(levels, 0);
  const ScaleLimits bulk = without_outer(values, ceil_div(count, kPixelsPerOutlier));
  const double median = without_outer(values, count / 2).low;

  ScaleLimits limits = bulk;
  if (is_noise(levels, bulk)) {
    // Lone pixels are then all that there is to see. It takes two, so that one hot pixel changes nothing.
    const ScaleLimits points = without_outer(values, 1);
    limits = {std::max(points.low, bulk.low - kHeadroom * bulk.span()),
              std::min(points.high, bulk.high + kHeadroom * bulk.span())};
  }
  for (Index pixel = 0; pixel < std::ssize(levels.values); ++pixel) {
    const double value = levels.values[pixel];
    if (std::isfinite(value) && (value < limits.low || value > limits.high) && is_resolved(levels, pixel, median))
      limits = {std::min(limits.low, value), std::max(limits.high, value)};
  }
  return limits.span() > 0 ? limits : without_outer(values, 0);
}

}  // namespace refocal
