#pragma once

#include <limits>

#include "stages/focus/backproject/delays/table_entry.hpp"
#include "stages/focus/backproject/sum/lookup.hpp"
#include "stages/focus/backproject/sum/tiling.hpp"

namespace refocal::backproject {

/// One trace's elements in the tables. Records hold only doubles.
struct TabulatedTrace {
  double back_row = 0;
  double out_row = 0;
  /// What its delay and reference range add to every path, in metres.
  double extra_path = 0;
};

/// Reads the paths from tables (elements, pixels). straight_paths.hpp describes the members.
template <class LengthType>
struct TabulatedPaths {
  using Length = LengthType;
  using Entry = TableEntry<Length>;
  static constexpr bool kHasGains = true;

  const TabulatedTrace* traces;
  const Entry* back;
  /// It is null if one leg is all there is to read.
  const Entry* out;
  Index pixels;

  struct Delays {
    Anchor<Length> anchor;
    Index back;
    Index out;
  };

  /// Tables need no positions.
  [[nodiscard]] REFOCAL_HD static Point point_at(const Tiling& /*tiling*/, const Place& /*place*/) { return {}; }

  [[nodiscard]] REFOCAL_HD Delays delays_of(Index trace, Point /*middle*/, const Lookup& lookup) const {
    const auto [back_row, out_row, extra_path] = traces[trace];
    Anchor<Length> anchor = Anchor<Length>::of(extra_path, 0, lookup);
    anchor.visibility = Visibility::part;
    return {anchor, static_cast<Index>(back_row) * pixels, static_cast<Index>(out_row) * pixels};
  }

  template <int kPixels>
  class Pixels {
   public:
    using Each = std::array<Length, kPixels>;

    REFOCAL_HD void place(int pixel, const TabulatedPaths& /*paths*/, const Tiling& tiling, const Place& place,
                          Point /*middle*/) {
      offsets_[pixel] = tiling.offset(tiling.inside(place));
    }

    template <Visibility kVisibility>
    REFOCAL_HD Each remainders(const TabulatedPaths& paths, const Delays& delays, Each& gains) const {
      Each lengths{};
      for (int i = 0; i < kPixels; ++i) {
        const Entry back = paths.back[delays.back + offsets_[i]];
        const Entry out = paths.out != nullptr ? paths.out[delays.out + offsets_[i]] : Entry{0, 1};
        lengths[i] = back.path + out.path;
        gains[i] = back.gain * out.gain;
      }
      return lengths;
    }

   private:
    std::array<Index, kPixels> offsets_{};
  };
};

}  // namespace refocal::backproject
