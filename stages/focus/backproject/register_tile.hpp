#pragma once

// The sum over traces, as both back ends do it.

#include <cstring>
#include <limits>

#include "ops/rotation.hpp"
#include "stages/focus/backproject/sum.hpp"

namespace refocal::backproject {

/// The whole number nearest to a value, and its low 32 bits.
template <class Length>
struct Nearest {
  Length value;
  std::uint32_t bits = 0;

  REFOCAL_HD explicit Nearest(Length exact) {
    constexpr auto kOffset = static_cast<Length>(sizeof(Length) == 4 ? 0x1.8p23 : 0x1.8p52);
    // Adding the offset rounds, and leaves the number in the low bits. On a GPU that is far cheaper than a conversion.
    const Length sum = exact + kOffset;
    value = sum - kOffset;
    std::conditional_t<sizeof(Length) == 4, std::uint32_t, std::uint64_t> stored = 0;
    std::memcpy(&stored, &sum, sizeof sum);
    bits = static_cast<std::uint32_t>(stored) - (sizeof(Length) == 4 ? 0x4B400000U : 0);
  }
};

/// A few of a tile's pixels in a few frames. Each loop is over the pixels, so it unrolls on a GPU and vectorises on a
/// CPU.
template <class Real, class Length, int kPixels, int kFrames>
class RegisterTile {
 public:
  using Call = Sum<Real, Length>;

  REFOCAL_HD void place(int pixel, Point point, Point middle) {
    const Point offset = point - middle;
    x_[pixel] = static_cast<Length>(offset.x);
    y_[pixel] = static_cast<Length>(offset.y);
    z_[pixel] = static_cast<Length>(offset.z);
    square_[pixel] = static_cast<Length>(dot(offset, offset));
    slack_z_[pixel] = static_cast<Length>(offset.z + kApertureSlack * point.length());
  }

  /// `tables` has the trace's table for each frame.
  REFOCAL_HD void add(const Call& call, const TileDelays<Length>& delays,
                      const std::array<const Complex<Real>*, kFrames>& tables) {
    if (delays.visibility == Visibility::all) return add_visible<Visibility::all>(call, delays, tables);
    if (delays.visibility == Visibility::part) add_visible<Visibility::part>(call, delays, tables);
  }

  REFOCAL_HD void store(const Call& call, int pixel, const Place& place, Index first_frame) const {
    const Tiling& tiling = call.pixels.tiling;
    if (!tiling.holds(place)) return;
    const Index frame_size = tiling.pixels();
    for (int frame = 0; frame < kFrames; ++frame) {
      if (first_frame + frame >= call.frames) continue;
      Complex<Real>& value = call.images[(first_frame + frame) * frame_size + tiling.offset(place)];
      value = call.adds ? value + sums_[frame][pixel] : sums_[frame][pixel];
    }
  }

  /// Frames beyond the last repeat it, and are not stored.
  REFOCAL_HD static std::array<const Complex<Real>*, kFrames> tables_from(const Call& call, Index first_frame,
                                                                          Index trace) {
    std::array<const Complex<Real>*, kFrames> tables{};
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
  REFOCAL_HD void add_visible(const Call& call, const TileDelays<Length>& delays,
                              const std::array<const Complex<Real>*, kFrames>& tables) {
    Each<Length> paths = paths_along(delays.back, call.touching);
    if (call.lookup.sending != Sending::from_receiver) {
      const Each<Length> out = paths_along(delays.out, call.touching);
      for (int i = 0; i < kPixels; ++i) paths[i] += out[i];
    }
    if constexpr (kVisibility == Visibility::part) {
      if (call.twice_f_number > 0) hide_outside(delays.from_rx, call.twice_f_number, paths);
      if (call.twice_tx_f_number > 0) hide_outside(delays.from_tx, call.twice_tx_f_number, paths);
    }
    Each<std::uint32_t> indices{};
    Each<Real> fractions{};
    Each<Real> cosines{};
    Each<Real> sines{};
    Each<Real> counted{};
    for (int i = 0; i < kPixels; ++i) {
      const Length position = delays.position + paths[i] * call.samples_per_metre;
      const bool counts = kVisibility == Visibility::all || (position >= delays.first) & (position <= delays.last);
      const Nearest below(position);
      const Length cycles = paths[i] * call.cycles_per_metre - Nearest(paths[i] * call.cycles_per_metre).value;
      const Complex<Real> phasor = quick_rotation(static_cast<Real>(cycles + delays.cycles));
      indices[i] = counts ? delays.origin + below.bits : 0;
      fractions[i] = counts ? static_cast<Real>(position - below.value) + Real{0.5} : 0;
      counted[i] = counts ? 1 : 0;
      cosines[i] = counts ? phasor.re : 0;
      sines[i] = counts ? phasor.im : 0;
    }
    if constexpr (kFrames == kFramesPerStack) {
      if (counted[0] != 0) add_to_stack<kVisibility>(call, tables[0], indices[0], fractions[0], {cosines[0], sines[0]});
    } else {
      for (int frame = 0; frame < kFrames; ++frame) {
        for (int i = 0; i < kPixels; ++i) {
          const Complex<Real>* const before =
              tables[frame] + (kVisibility == Visibility::all ? indices[i] : indices[i] & call.mask);
          const Complex<Real>* const after =
              kVisibility == Visibility::all ? before + 1 : tables[frame] + ((indices[i] + 1) & call.mask);
          const Complex<Real> value = *before + (*after - *before) * fractions[i];
          // Times 0, a NaN would spoil pixels that its trace does not reach.
          add_product(sums_[frame][i], Complex<Real>{counted[i] != 0 ? value.re : 0, counted[i] != 0 ? value.im : 0},
                      Complex<Real>{cosines[i], sines[i]});
        }
      }
    }
  }

  /// A stack lacks no frame, so the first one's table leads to the others, which spares their registers.
  template <Visibility kVisibility>
  REFOCAL_HD void add_to_stack(const Call& call, const Complex<Real>* table, std::uint32_t index, Real fraction,
                               Complex<Real> phasor) {
    static_assert(kPixels == 1);
    const Index stride = static_cast<std::uint32_t>(call.trace_count * call.lookup.size);
    const Complex<Real>* const before = table + (kVisibility == Visibility::all ? index : index & call.mask);
    const Complex<Real>* const after = kVisibility == Visibility::all ? before + 1 : table + ((index + 1) & call.mask);
    const Complex<Real> late = phasor * fraction;
    const Complex<Real> early = phasor - late;
    for (int frame = 0; frame < kFrames; ++frame) {
      add_product(sums_[frame][0], before[stride * frame], early);
      add_product(sums_[frame][0], after[stride * frame], late);
    }
  }

  /// Makes the paths to pixels outside an aperture NaN, which no record holds.
  REFOCAL_HD void hide_outside(const View<Length>& view, Length twice_f_number, Each<Length>& paths) const {
    for (int i = 0; i < kPixels; ++i) {
      const Length aside = std::max(std::abs(view.x + x_[i]), std::abs(view.y + y_[i]));
      paths[i] = twice_f_number * aside <= view.z + slack_z_[i] ? paths[i] : std::numeric_limits<Length>::quiet_NaN();
    }
  }

  /// How much longer than to the middle.
  [[nodiscard]] REFOCAL_HD Each<Length> paths_along(const Leg<Length>& leg, Length touching) const {
    Each<Length> paths{};
    for (int i = 0; i < kPixels; ++i) paths[i] = leg.x * x_[i] + leg.y * y_[i] + leg.z * z_[i];
    if (std::signbit(leg.range)) {
      const Length bend = Length{-0.5} * leg.range;
      const Length skew = bend * leg.range;
      for (int i = 0; i < kPixels; ++i) paths[i] += (square_[i] - paths[i] * paths[i]) * (bend + skew * paths[i]);
    } else if (leg.range > touching) {
      for (int i = 0; i < kPixels; ++i) paths[i] = root_difference(leg.range, square_[i] + 2 * leg.range * paths[i]);
    } else {
      // Beside the element, the terms of the squared distance would cancel, and its root have half of their digits.
      for (int i = 0; i < kPixels; ++i) {
        const Length x = leg.range * leg.x + x_[i];
        const Length y = leg.range * leg.y + y_[i];
        const Length z = leg.range * leg.z + z_[i];
        paths[i] = root_of(x * x + y * y + z * z) - leg.range;
      }
    }
    return paths;
  }

  REFOCAL_HD static Length root_of(Length square) {
    const Length positive = std::max(square, std::numeric_limits<Length>::min());
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Length) == 4) return positive * rsqrtf(positive);
#endif
    return std::sqrt(positive);
  }

  /// sqrt(root^2 + more) - root, without the cancellation.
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
  std::array<Each<Complex<Real>>, kFrames> sums_{};
};

}  // namespace refocal::backproject
