#pragma once

// The kernels take their paths from a class such as this one or TabulatedPaths. It has:
//   Delays, delays_of   what all of a tile's pixels need to know of a trace, with the Anchor of their paths
//   Pixels<n>           what n pixels keep for themselves, and their remainders and gains for a trace

#include "stages/focus/backproject/sum/pixel_offsets.hpp"
#include "stages/focus/backproject/sum/tiling.hpp"

namespace refocal::backproject {

/// Computes the paths of straight rays as the sum goes. It serves apertures that face +z and have no taper.
template <class LengthType>
struct StraightPaths {
  using Length = LengthType;
  using Delays = StraightDelays<Length>;
  static constexpr bool kHasGains = false;

  const StraightTrace* traces;
  /// A chunk's list of points. If it is null, `grid` has the coordinates along y, x and z.
  const Point* points;
  std::array<const double*, 3> grid;
  StraightSetting setting;
  Length twice_f_number;
  Length twice_tx_f_number;
  /// An element nearer than this to a tile's middle may all but touch a pixel.
  Length touching;

  /// A place outside the box stands for the nearest one inside.
  [[nodiscard]] REFOCAL_HD Point point_at(const Tiling& tiling, const Place& place) const {
    const Place nearest = tiling.inside(place);
    return points != nullptr ? points[tiling.offset(nearest)]
                             : Point{grid[1][nearest[1]], grid[0][nearest[0]], grid[2][nearest[2]]};
  }

  [[nodiscard]] REFOCAL_HD Delays delays_of(Index trace, Point middle, const Lookup& lookup) const {
    return Delays::of(traces[trace], middle, setting, lookup);
  }

  template <int kPixels>
  class Pixels {
   public:
    using Each = std::array<Length, kPixels>;

    REFOCAL_HD void place(int pixel, const StraightPaths& paths, const Tiling& tiling, const Place& place,
                          Point middle) {
      offsets_.place(pixel, paths.point_at(tiling, place), middle);
    }

    template <Visibility kVisibility>
    REFOCAL_HD Each remainders(const StraightPaths& paths, const Delays& delays, Each& /*gains*/) const {
      Each lengths = offsets_.paths_along(delays.back, paths.touching);
      if (paths.setting.sending == Sending::from_point || paths.setting.sending == Sending::plane_wave) {
        const Each out = offsets_.paths_along(delays.out, paths.touching);
        for (int i = 0; i < kPixels; ++i) lengths[i] += out[i];
      }
      if constexpr (kVisibility == Visibility::part) {
        if (paths.twice_f_number > 0) offsets_.hide_outside(delays.from_rx, paths.twice_f_number, lengths);
        if (paths.twice_tx_f_number > 0) offsets_.hide_outside(delays.from_tx, paths.twice_tx_f_number, lengths);
      }
      return lengths;
    }

   private:
    PixelOffsets<Length, kPixels> offsets_;
  };
};

}  // namespace refocal::backproject
