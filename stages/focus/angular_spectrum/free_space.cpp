// The constants here keep the error under 2e-3 for fields that fill 0.8 of the band and are cut off at the frame's
// edge. Such a cut has frequencies up to Nyquist's, and the impulse response of that band has tails.

#include "stages/focus/angular_spectrum/free_space.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/fft/fused_fft.hpp"

namespace refocal {
namespace {

using Side = FreeSpace::Side;

/// Whether a grid leaves room for the impulse response's tails too.
enum class Tails : std::uint8_t { kept, wrapped };

/// The distance from which the impulse response of free_space_kernel.hpp is accurate across a frame.
double far_distance(Index frame, double steepest) {
  // What would alias has died away by then.
  if (steepest >= 1) return 1.1 / std::sqrt(steepest * steepest - 0.96);
  // The wave at Nyquist's frequency must have left the frame by some Fresnel zones. With s and c its sine and cosine,
  // and w the frame's width, this solves hypot(w, z) - (w s + z c) = lead for z.
  const double lead = 3 + 8 / static_cast<double>(frame);
  const double across = static_cast<double>(frame - 1) / 2;  // w s
  const double cosine = std::sqrt(1 - steepest * steepest);
  return ((across + lead) * cosine + std::sqrt(lead * (lead + 2 * across))) / (steepest * steepest);
}

Side side_of(Index frame, double spacing) {
  if (frame <= 1) return {.far = std::numeric_limits<double>::infinity()};
  return {frame, spacing, 1 / (2 * spacing), far_distance(frame, 1 / (2 * spacing))};
}

/// How many samples to leave beyond the furthest `shift` of any wave. The tails fall as shift / (offset^2 - shift^2).
double margin_for_tails(double shift, double frame) {
  return std::min({4 + std::cbrt(3e5 * shift * shift / frame), 2 * std::sqrt(shift) + 4e4 / frame, 320 + 2400 / frame});
}

/// Grazing waves move without end, but ever less of the light goes that far. The path is in samples.
double room_for_grazing_waves(double path, double frame, bool is_line) {
  const double room = std::min({32 + 600 * path, 32 + std::sqrt(1500 * std::max(frame, 32.0) * path), 800 + 2 * frame});
  return is_line ? 4 * room : room;  // Along a line or a strip they thin out more slowly.
}

/// The samples that one axis needs beside the frame, at a distance that is not negative.
double room_beside(const Side& side, const Side& other, double distance, Tails tails) {
  const auto frame = static_cast<double>(side.frame);
  if (distance > side.far) return frame;
  // Along a far axis, only what stays in the frame counts.
  const bool other_is_far = distance > other.far;
  const double aside = other_is_far ? static_cast<double>(other.frame - 1) * other.spacing : 0;
  const double path = std::hypot(distance, aside) / side.spacing;
  const double lateral = side.steepest * side.steepest + (other_is_far ? 0 : other.steepest * other.steepest);
  const double grazing = room_for_grazing_waves(path, frame, other.frame == 1 || (other_is_far && other.frame < 16));
  if (lateral >= 1) return grazing;
  const double shift = path * side.steepest / std::sqrt(1 - lateral);
  const double room = shift + (tails == Tails::kept ? margin_for_tails(shift, frame) : 4 + 2 * std::sqrt(shift));
  constexpr double kNearlyGrazing = 0.8;
  return lateral < kNearlyGrazing ? room : std::min(room, grazing);
}

/// The size is even, so that an impulse response can be mirrored to fill it.
Index even_fast_size(Index min_size) { return fast_size(round_up(min_size, 2)); }

Index size_along(const Side& side, const Side& other, std::span<const double> distances, Tails tails) {
  double room = 0;
  for (const double distance : distances) room = std::max(room, room_beside(side, other, std::abs(distance), tails));
  return even_fast_size(side.frame + static_cast<Index>(std::ceil(room)));
}

PaddedSizes padded_sizes(const FreeSpace& space, std::span<const double> distances, bool has_trials) {
  PaddedSizes sizes;
  for (const auto& [side, other] : {std::pair(space.y, space.x), std::pair(space.x, space.y)}) {
    const Index gains = side.frame == 1 ? 1 : size_along(side, other, distances, Tails::kept);
    Index spectra = even_fast_size(2 * side.frame);
    if (has_trials && gains > 1) spectra = std::max(spectra, size_along(side, other, distances, Tails::wrapped));
    // Cutting the impulse response down takes two more transforms, so it must gain something.
    sizes.spectra.push_back(4 * gains <= 5 * spectra ? gains : spectra);
    sizes.gains.push_back(gains);
  }
  return sizes;
}

}  // namespace

FreeSpace free_space_round(const Shape& frame, std::array<double, 2> spacing) {
  return {side_of(frame[0], spacing[0]), side_of(frame[1], spacing[1])};
}

PaddedSizes sizes_for_distances(const FreeSpace& space, std::span<const double> distances) {
  return padded_sizes(space, distances, false);
}

PaddedSizes sizes_for_search(const FreeSpace& space, double nearest, double farthest) {
  // The room grows with the distance, until an axis becomes far.
  return padded_sizes(
      space,
      std::array{std::clamp(space.y.far, nearest, farthest), std::clamp(space.x.far, nearest, farthest), farthest},
      true);
}

}  // namespace refocal
