#pragma once

// This is the sum by linear interpolation, as both back ends do it.

#include "stages/focus/backproject/sum/sum.hpp"

namespace refocal::backproject {

/// The sums of a few of a tile's pixels in a few frames. Each loop is over the pixels, so it unrolls on a GPU and
/// vectorises on a CPU.
template <class Real, class Paths, int kPixels, int kFrames>
class RegisterTile {
 public:
  using Call = Sum<Real, Paths>;
  using Delays = typename Paths::Delays;
  /// A trace's table in each frame.
  using Tables = std::array<const Complex<Real>*, kFrames>;

  REFOCAL_HD void place(const Call& call, int pixel, const Place& place, Point middle) {
    pixels_.place(pixel, call.paths, call.tiling, place, middle);
  }

  /// Adds one trace to the sums.
  REFOCAL_HD void add(const Call& call, const Delays& delays, const Tables& tables) {
    const Visibility visibility = delays.anchor.visibility;
    if constexpr (!Paths::kHasGains) {
      if (visibility == Visibility::all) return add_visible<Visibility::all>(call, delays, tables);
    }
    if (visibility == Visibility::part) add_visible<Visibility::part>(call, delays, tables);
  }

  REFOCAL_HD void store(const Call& call, int pixel, const Place& place, Index first_frame) const {
    if (!call.tiling.holds(place)) return;
    for (int frame = 0; frame < kFrames; ++frame) {
      if (first_frame + frame < call.frames)
        call.store(first_frame + frame, call.tiling.offset(place), sums_[frame][pixel]);
    }
  }

  /// Frames beyond the last repeat it, and are not stored.
  REFOCAL_HD static Tables tables_from(const Call& call, Index first_frame, Index trace) {
    Tables tables{};
    for (int frame = 0; frame < kFrames; ++frame) {
      tables[frame] =
          call.tables + (std::min(first_frame + frame, call.frames - 1) * call.trace_count + trace) * call.lookup.size;
    }
    return tables;
  }

 private:
  template <class T>
  using Each = std::array<T, kPixels>;

  template <Visibility kVisibility>
  REFOCAL_HD void add_visible(const Call& call, const Delays& delays, const Tables& tables) {
    Each<typename Paths::Length> gains;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    const auto remainders = pixels_.template remainders<kVisibility>(call.paths, delays, gains);
    Each<std::uint32_t> indices{};
    Each<Real> fractions{};
    Each<Real> cosines{};
    Each<Real> sines{};
    Each<Real> counted{};
    for (int i = 0; i < kPixels; ++i) {
      const auto echo = Echo<Real>::template at<kVisibility>(remainders[i], delays.anchor, call.rates);
      const Real gain = Paths::kHasGains ? static_cast<Real>(gains[i]) : 1;
      indices[i] = echo.index;
      fractions[i] = echo.fraction;
      counted[i] = echo.counts ? 1 : 0;
      cosines[i] = echo.phasor.re * gain;
      sines[i] = echo.phasor.im * gain;
    }
    for (int frame = 0; frame < kFrames; ++frame) {
      for (int i = 0; i < kPixels; ++i) {
        const Complex<Real>* const before =
            tables[frame] + (kVisibility == Visibility::all ? indices[i] : indices[i] & call.mask);
        const Complex<Real>* const after =
            kVisibility == Visibility::all ? before + 1 : tables[frame] + ((indices[i] + 1) & call.mask);
        const Complex<Real> value = *before + (*after - *before) * fractions[i];
        // Multiplying by 0 would not do, because a NaN would then spread to pixels that its trace does not see.
        add_product(sums_[frame][i], Complex<Real>{counted[i] != 0 ? value.re : 0, counted[i] != 0 ? value.im : 0},
                    Complex<Real>{cosines[i], sines[i]});
      }
    }
  }

  typename Paths::template Pixels<kPixels> pixels_;
  std::array<Each<Complex<Real>>, kFrames> sums_{};
};

}  // namespace refocal::backproject
