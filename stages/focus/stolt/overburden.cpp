#include "stages/focus/stolt/overburden.hpp"

#include <algorithm>

namespace refocal::stolt {
namespace {

/// A layer's delay is its thickness times the root of slowness^2 - p^2, which is smooth in slowness^2. So Gauss's rule
/// of two points, which keeps the first four moments of that square, stands for many layers of about one speed.
void add_gauss_pair(std::span<const UpperLayer> alike, std::vector<UpperLayer>& result) {
  const auto moment = [&](double centre, int power) {
    double sum = 0;
    for (const auto [slowness, thickness] : alike) sum += thickness * std::pow(slowness * slowness - centre, power);
    return sum;
  };
  const double thickness = moment(0, 0);
  const double mean = moment(0, 1) / thickness;
  const double variance = moment(mean, 2) / thickness;
  if (alike.front().slowness == alike.back().slowness || variance == 0) {
    result.push_back({alike.front().slowness, thickness});
    return;
  }
  const double shift = moment(mean, 3) / (2 * thickness * variance);
  const double half_gap = std::sqrt(shift * shift + variance);
  for (const double side : {-1.0, 1.0})
    result.push_back({std::sqrt(mean + shift + side * half_gap), thickness * (1 - side * shift / half_gap) / 2});
}

}  // namespace

std::vector<UpperLayer> equivalent_layers(std::span<const UpperLayer> layers, double min_slowness) {
  // Within one group, the layers' distances from the root's branch point differ by at most this ratio.
  constexpr double kMaxRatio = 1.25;
  const auto excess = [&](UpperLayer layer) { return layer.slowness * layer.slowness - min_slowness * min_slowness; };
  std::vector<UpperLayer> sorted(layers.begin(), layers.end());
  std::ranges::sort(sorted, {}, &UpperLayer::slowness);
  std::vector<UpperLayer> result;
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto end = std::find_if(first + 1, sorted.end(),
                                  [&](UpperLayer layer) { return excess(layer) > kMaxRatio * excess(*first); });
    if (end - first > 2) {
      add_gauss_pair({first, end}, result);
    } else {
      result.insert(result.end(), first, end);
    }
    first = end;
  }
  return result;
}

}  // namespace refocal::stolt
