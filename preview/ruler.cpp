#include "preview/ruler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/core/error.hpp"

namespace refocal {
namespace {

/// Small images are enlarged until their longer and their shorter side have this many pixels.
constexpr double kMinLongSide = 400;
constexpr double kMinShortSide = 120;
/// A thinner image than this is stretched.
constexpr double kMaxElongation = 10;
/// The shorter side's least share of the longer, in an image that is not to scale.
constexpr double kStretchedShare = 0.75;
/// Ticks beyond this might overflow, and those below its inverse underflow.
constexpr double kLargestRuled = 1e100;

bool can_draw(const std::vector<double>& coordinates) {
  const auto [low, high] = std::ranges::minmax(coordinates);
  return coordinates.size() == 1 ? std::abs(low) < kLargestRuled : can_rule(low, high);
}

void find_edges(Ruler& ruler) {
  std::vector<double> sorted = ruler.coordinates;
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  ruler.low = sorted.front();
  ruler.high = sorted.back();
  if (sorted.size() == 1) return;
  ruler.low -= (sorted[1] - sorted.front()) / 2;
  ruler.high += (sorted.back() - sorted[sorted.size() - 2]) / 2;
}

double groups(const Ruler& ruler) { return static_cast<double>(ruler.coordinates.size()); }

/// Enlarges or reduces a side by a whole factor, since any other would draw stripes of its own.
double fit(double natural, double least, Index longest_side) {
  const auto most = static_cast<double>(longest_side);
  natural = std::round(natural);
  if (natural > most) return natural / std::ceil(natural / most);
  return natural * std::min(std::ceil(least / natural), std::floor(most / natural));
}

Index whole_pixels(double length) { return std::max<Index>(std::llround(length), 1); }

}  // namespace

Index Ruler::pixel_at(double coordinate) const {
  if (span() == 0) return pixels / 2;
  return std::clamp<Index>(static_cast<Index>((coordinate - low) / span() * static_cast<double>(pixels)), 0,
                           pixels - 1);
}

bool can_rule(double low, double high) {
  const double magnitude = std::max(-low, high);
  return magnitude < kLargestRuled && high - low > std::max(1e-12 * magnitude, 1 / kLargestRuled);
}

Ruler make_ruler(const Axis& axis, Index length, Index longest_side) {
  REFOCAL_CHECK(length > 0 && (!axis.is_known() || std::ssize(axis.coordinates) == length));
  if (axis.is_known() && can_draw(axis.coordinates)) {
    Ruler ruler{.name = axis.name, .unit = axis.unit, .coordinates = axis.coordinates};
    find_edges(ruler);
    return ruler;
  }
  Ruler ruler{.name = "index", .counts_samples = true, .group = ceil_div(length, longest_side)};
  for (Index first = 0; first < length; first += ruler.group) {
    ruler.coordinates.push_back(static_cast<double>(first) + static_cast<double>(ruler.group - 1) / 2);
  }
  find_edges(ruler);
  return ruler;
}

bool is_to_scale(const Ruler& down, const Ruler& across) {
  const double shorter = std::min(down.span(), across.span());
  return !down.unit.empty() && down.unit == across.unit && shorter > 0 &&
         std::max(down.span(), across.span()) <= kMaxElongation * shorter;
}

void choose_size(Ruler& across, Index longest_side) {
  across.pixels = whole_pixels(fit(groups(across), kMinLongSide, longest_side));
}

void choose_size(Ruler& down, Ruler& across, Index longest_side) {
  if (is_to_scale(down, across)) {
    const double longer = std::max(down.span(), across.span());
    const double shorter = std::min(down.span(), across.span());
    const double finest_step = std::min(down.span() / groups(down), across.span() / groups(across));
    const double least = std::max(kMinLongSide, kMinShortSide * longer / shorter);
    const double pixels = fit(longer / finest_step, least, longest_side);
    for (Ruler* const ruler : {&down, &across}) ruler->pixels = whole_pixels(pixels * ruler->span() / longer);
    return;
  }
  Ruler& longer = groups(down) > groups(across) ? down : across;
  Ruler& shorter = &longer == &down ? across : down;
  choose_size(longer, longest_side);
  shorter.pixels =
      whole_pixels(fit(groups(shorter), kStretchedShare * static_cast<double>(longer.pixels), longer.pixels));
}

Bins assign_bins(const Ruler& ruler) {
  const std::vector<double>& at = ruler.coordinates;
  std::vector<std::size_t> order(at.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t group) { return at[group]; });

  constexpr Index kNone = -1;
  Bins bins{0, std::vector<Index>(at.size()), std::vector<Index>(ruler.pixels, kNone)};
  for (const std::size_t group : order) {
    Index& bin = bins.of_pixel[ruler.pixel_at(at[group])];
    if (bin == kNone) bin = bins.count++;
    bins.of_group[group] = bin;
  }
  std::size_t nearest = 0;
  for (Index pixel = 0; pixel < ruler.pixels; ++pixel) {
    const double centre =
        ruler.low + ruler.span() * (static_cast<double>(pixel) + 0.5) / static_cast<double>(ruler.pixels);
    while (nearest + 1 < order.size() && std::midpoint(at[order[nearest]], at[order[nearest + 1]]) < centre) ++nearest;
    if (bins.of_pixel[pixel] == kNone) bins.of_pixel[pixel] = bins.of_group[order[nearest]];
  }
  return bins;
}

}  // namespace refocal
