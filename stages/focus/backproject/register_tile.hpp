#pragma once

// This is delay-and-sum, as both back ends do it. With L the length of trace t's path to a pixel,
//   image = sum over t of table_t(start + L samples_per_metre) exp(2 pi i L cycles_per_metre)
// A table holds its trace's analytic signal at baseband, and is interpolated linearly. The phasor puts the carrier
// back. A trace adds nothing to pixels outside its record or its apertures.

#include "ops/rotation.hpp"
#include "stages/focus/backproject/nearest.hpp"
#include "stages/focus/backproject/pixel_offsets.hpp"
#include "stages/focus/backproject/sum.hpp"

namespace refocal::backproject {

/// The sums of a few of a tile's pixels in a few frames. Each loop is over the pixels, so it unrolls on a GPU and
/// vectorises on a CPU.
template <class Real, class Length, int kPixels, int kFrames>
class RegisterTile {
 public:
  using Call = Sum<Real, Length>;

  REFOCAL_HD void place(int pixel, Point point, Point middle) { offsets_.place(pixel, point, middle); }

  /// Adds one trace to the sums. `tables` has the trace's table for each frame.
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

  /// Finds a trace's table in each frame. Frames beyond the last repeat it, and are not stored.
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
    Each<Length> paths = offsets_.paths_along(delays.back, call.touching);
    if (call.lookup.sending != Sending::from_receiver) {
      const Each<Length> out = offsets_.paths_along(delays.out, call.touching);
      for (int i = 0; i < kPixels; ++i) paths[i] += out[i];
    }
    if constexpr (kVisibility == Visibility::part) {
      if (call.twice_f_number > 0) offsets_.hide_outside(delays.from_rx, call.twice_f_number, paths);
      if (call.twice_tx_f_number > 0) offsets_.hide_outside(delays.from_tx, call.twice_tx_f_number, paths);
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
          // Multiplying by 0 would not do, because a NaN would then spread to pixels that its trace does not see.
          add_product(sums_[frame][i], Complex<Real>{counted[i] != 0 ? value.re : 0, counted[i] != 0 ? value.im : 0},
                      Complex<Real>{cosines[i], sines[i]});
        }
      }
    }
  }

  /// Adds phasor * ((1 - fraction) table[index] + fraction table[index + 1]) in each frame. A stack always has all its
  /// frames, so one pointer and a stride lead to every table, which saves registers.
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

  PixelOffsets<Length, kPixels> offsets_;
  std::array<Each<Complex<Real>>, kFrames> sums_{};
};

}  // namespace refocal::backproject
