#pragma once

#include <array>
#include <limits>

#include "stages/focus/backproject/sum/straight_delays.hpp"

namespace refocal::backproject {

/// The offsets of a few pixels from their tile's middle, from which their paths and their apertures follow.
template <class Length, int kPixels>
class PixelOffsets {
 public:
  template <class T>
  using Each = std::array<T, kPixels>;

  REFOCAL_HD void place(int pixel, Point point, Point middle) {
    const Point offset = point - middle;
    x_[pixel] = static_cast<Length>(offset.x);
    y_[pixel] = static_cast<Length>(offset.y);
    z_[pixel] = static_cast<Length>(offset.z);
    square_[pixel] = static_cast<Length>(dot(offset, offset));
    slack_z_[pixel] = static_cast<Length>(offset.z + kApertureSlack * point.length());
  }

  /// Returns how much longer a leg is to each pixel than to the middle. With d the pixel's offset, u the leg's unit
  /// vector, R its range and p = u . d, that is
  ///   |R u + d| - R = sqrt(R^2 + 2 R p + |d|^2) - R
  /// Far from the element, the series in 1 / R needs no root:
  ///   p + (|d|^2 - p^2) / (2 R) * (1 - p / R)
  /// It leaves out less than |d|^4 / (2 R^3), and for a plane wave it is exactly p.
  [[nodiscard]] REFOCAL_HD Each<Length> paths_along(const Ray<Length>& leg, Length touching) const {
    Each<Length> paths{};
    for (int i = 0; i < kPixels; ++i) paths[i] = leg.x * x_[i] + leg.y * y_[i] + leg.z * z_[i];
    if (std::signbit(leg.range)) {
      const Length bend = Length{-0.5} * leg.range;
      const Length skew = bend * leg.range;
      for (int i = 0; i < kPixels; ++i) paths[i] += (square_[i] - paths[i] * paths[i]) * (bend + skew * paths[i]);
    } else if (leg.range > touching) {
      for (int i = 0; i < kPixels; ++i) paths[i] = root_difference(leg.range, square_[i] + 2 * leg.range * paths[i]);
    } else {
      // Beside the element, the terms of the squared distance would cancel, and its root would lose half of its digits.
      for (int i = 0; i < kPixels; ++i) {
        const Length x = leg.range * leg.x + x_[i];
        const Length y = leg.range * leg.y + y_[i];
        const Length z = leg.range * leg.z + z_[i];
        paths[i] = root_of(x * x + y * y + z * z) - leg.range;
      }
    }
    return paths;
  }

  /// A pixel at (x, y, z) from an element is in its aperture if 2 f_number max(|x|, |y|) <= z. This makes the paths to
  /// other pixels NaN, which lies in no record.
  REFOCAL_HD void hide_outside(const View<Length>& view, Length twice_f_number, Each<Length>& paths) const {
    for (int i = 0; i < kPixels; ++i) {
      const Length aside = std::max(std::abs(view.x + x_[i]), std::abs(view.y + y_[i]));
      paths[i] = twice_f_number * aside <= view.z + slack_z_[i] ? paths[i] : std::numeric_limits<Length>::quiet_NaN();
    }
  }

 private:
  REFOCAL_HD static Length root_of(Length square) {
    const Length positive = std::max(square, std::numeric_limits<Length>::min());
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Length) == 4) return positive * rsqrtf(positive);
#endif
    return std::sqrt(positive);
  }

  /// Computes sqrt(root^2 + more) - root as more / (sqrt(root^2 + more) + root), which avoids cancellation.
  REFOCAL_HD static Length root_difference(Length root, Length more) {
    const Length sum = root + root_of(root * root + more);
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Length) == 4) return __fdividef(more, sum);
#endif
    return more / sum;
  }

  Each<Length> x_{};
  Each<Length> y_{};
  Each<Length> z_{};
  Each<Length> square_{};
  Each<Length> slack_z_{};
};

}  // namespace refocal::backproject
