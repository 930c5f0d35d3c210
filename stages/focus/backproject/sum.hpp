#pragma once

// The sum over traces, as both back ends do it. A path is found in double once for each tile and trace, to the tile's
// middle. Only what differs within the tile is left to `Length`, which can then be float even from orbit.

#include <cstring>
#include <limits>

#include "stages/common/rotation.hpp"
#include "stages/focus/backproject/tiling.hpp"

namespace refocal {

class Executor;
class Stream;

namespace backproject {

/// How a path's length leads to a value in a trace's table.
struct Lookup {
  Sending sending;
  double f_number;
  double samples_a_metre;
  double turns_a_metre;
  /// The position in the table of a path of length 0.
  double start;
  /// Positions that have a value.
  double first;
  double last;
  Index size;
  bool repeats;
  /// From this distance on, a short series is exact enough across a tile.
  double far;
  /// No pixel is further from its tile's middle.
  double radius;
};

/// How much of a tile a trace reaches.
enum class Reach : std::uint8_t {
  none,
  /// Each pixel must be tested, or the table wraps within the tile.
  part,
  all
};

/// The distance from a source or receiver, as it varies round a tile's middle.
template <class Length>
struct alignas(16) Leg {
  /// A unit vector towards the middle.
  Length x;
  Length y;
  Length z;
  /// The distance to the middle if that is near. Otherwise minus its reciprocal, and -0 for a plane wave.
  Length range;

  REFOCAL_HD static Leg along(Point offset, double far) {
    const double range = offset.length();
    const double scale = range > 0 ? 1 / range : 0;
    return {static_cast<Length>(offset.x * scale), static_cast<Length>(offset.y * scale),
            static_cast<Length>(offset.z * scale), static_cast<Length>(range > far ? -scale : range)};
  }
};

/// What a tile needs to know of one trace.
template <class Length>
struct Sight {
  Leg<Length> back;
  /// The middle's position in the table is origin + position + 1/2. `first` and `last` are offset likewise.
  Length position;
  Length turns;
  std::uint32_t origin;
  Reach reach;
  Leg<Length> out;
  Length first;
  Length last;
  /// From the receiver to the middle, with its slack added to z.
  Length x;
  Length y;
  Length z;

  REFOCAL_HD static Sight of(const Trace& trace, Point middle, const Lookup& lookup) {
    const double path = trace.path_to(middle, lookup.sending);
    const double turns = path * lookup.turns_a_metre;
    const double position = lookup.start + path * lookup.samples_a_metre;
    const double whole =
        std::floor(lookup.repeats ? position : std::min(std::max(position, lookup.first), lookup.last));
    const Point offset = middle - trace.rx;
    const auto narrow = [](double value) { return static_cast<Length>(value); };
    Leg<Length> out{narrow(trace.tx.x), narrow(trace.tx.y), narrow(trace.tx.z), -Length{0}};
    if (lookup.sending == Sending::from_point) out = Leg<Length>::along(middle - trace.tx, lookup.far);
    const Index origin = static_cast<Index>(whole) & (lookup.repeats ? lookup.size - 1 : ~Index{0});
    const double depth = offset.z + kApertureSlack * trace.rx.length();
    return {Leg<Length>::along(offset, lookup.far),
            narrow(position - whole - 0.5),
            narrow(turns - std::rint(turns)),
            static_cast<std::uint32_t>(origin),
            std::min(reach_of_record(static_cast<double>(origin) + (position - whole), lookup),
                     reach_of_aperture({offset.x, offset.y, depth}, middle, lookup)),
            out,
            narrow(lookup.first - whole - 0.5),
            narrow(lookup.last - whole - 0.5),
            narrow(offset.x),
            narrow(offset.y),
            narrow(depth)};
  }

 private:
  /// For a tile whose middle is at this position in the table.
  REFOCAL_HD static Reach reach_of_record(double position, const Lookup& lookup) {
    constexpr double kRounding = 1.001;
    const double spread = kRounding * 2 * lookup.radius * std::abs(lookup.samples_a_metre) + 2;
    if (position + spread < lookup.first || position - spread > lookup.last) return Reach::none;
    const bool inside = position - spread >= std::max(lookup.first, 0.0) &&
                        position + spread <= std::min(lookup.last, static_cast<double>(lookup.size - 1));
    return inside ? Reach::all : Reach::part;
  }

  REFOCAL_HD static Reach reach_of_aperture(Point offset, Point middle, const Lookup& lookup) {
    if (lookup.f_number == 0) return Reach::all;
    const double room = offset.z - 2 * lookup.f_number * std::max(std::abs(offset.x), std::abs(offset.y));
    const double spread = lookup.radius * std::sqrt(1 + 4 * lookup.f_number * lookup.f_number) * 1.001 +
                          kApertureSlack * (middle.length() + lookup.radius);
    return room > spread ? Reach::all : room < -spread ? Reach::none : Reach::part;
  }
};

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

/// One launch: some frames' tables for some traces, into a chunk's pixels.
template <class Real, class Length>
struct Sum {
  Lookup lookup{};
  Pixels pixels;
  const Trace* traces = nullptr;
  Index trace_count = 0;
  Index frames = 0;
  /// (frames, traces, samples).
  const Complex<Real>* tables;
  Complex<Real>* images;
  /// Whether the images hold the sums of earlier traces.
  bool adds = false;
  /// The lookup's, for paths within a tile. With one place for source and receiver, they are for half of such a path.
  Length samples_a_metre;
  Length turns_a_metre;
  Length twice_f_number;
  std::uint32_t mask{};
};

/// Frames that share the work of finding each delay, where there are enough.
inline constexpr int kFramesAtOnce = 4;

/// A few of a tile's pixels in a few frames. Each loop is over the pixels, so it unrolls on a GPU and vectorises on a
/// CPU.
template <class Real, class Length, int kPixels, int kFrames>
class Patch {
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
  REFOCAL_HD void add(const Call& call, const Sight<Length>& sight,
                      const std::array<const Complex<Real>*, kFrames>& tables) {
    if (sight.reach == Reach::all) return add_reaching<Reach::all>(call, sight, tables);
    if (sight.reach == Reach::part) add_reaching<Reach::part>(call, sight, tables);
  }

  REFOCAL_HD void store(const Call& call, int pixel, const Place& place, Index first_frame) const {
    const Tiling& tiling = call.pixels.tiling;
    if (!tiling.holds(place)) return;
    const Index frame_size = tiling.extents()[0] * tiling.extents()[1] * tiling.extents()[2];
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

  template <Reach kReach>
  REFOCAL_HD void add_reaching(const Call& call, const Sight<Length>& sight,
                               const std::array<const Complex<Real>*, kFrames>& tables) {
    Each<Length> paths = paths_along(sight.back);
    if (call.lookup.sending != Sending::from_receiver) {
      const Each<Length> out = paths_along(sight.out);
      for (int i = 0; i < kPixels; ++i) paths[i] += out[i];
    }
    if (kReach == Reach::part && call.twice_f_number > 0) {
      for (int i = 0; i < kPixels; ++i) {
        const Length aside = std::max(std::abs(sight.x + x_[i]), std::abs(sight.y + y_[i]));
        paths[i] =
            call.twice_f_number * aside <= sight.z + slack_z_[i] ? paths[i] : std::numeric_limits<Length>::quiet_NaN();
      }
    }
    Each<std::uint32_t> indices{};
    Each<Real> fractions{};
    Each<Real> cosines{};
    Each<Real> sines{};
    Each<Real> counted{};
    for (int i = 0; i < kPixels; ++i) {
      const Length position = sight.position + paths[i] * call.samples_a_metre;
      const bool counts = kReach == Reach::all || (position >= sight.first) & (position <= sight.last);
      const Nearest below(position);
      const Length turns = paths[i] * call.turns_a_metre - Nearest(paths[i] * call.turns_a_metre).value;
      const Complex<Real> turn = quick_rotation(static_cast<Real>(turns + sight.turns));
      indices[i] = counts ? sight.origin + below.bits : 0;
      fractions[i] = counts ? static_cast<Real>(position - below.value) + Real{0.5} : 0;
      counted[i] = counts ? 1 : 0;
      cosines[i] = counts ? turn.re : 0;
      sines[i] = counts ? turn.im : 0;
    }
    for (int frame = 0; frame < kFrames; ++frame) {
      for (int i = 0; i < kPixels; ++i) {
        const Complex<Real>* const before =
            tables[frame] + (kReach == Reach::all ? indices[i] : indices[i] & call.mask);
        const Complex<Real>* const after =
            kReach == Reach::all ? before + 1 : tables[frame] + ((indices[i] + 1) & call.mask);
        const Complex<Real> value = *before + (*after - *before) * fractions[i];
        // Times 0, a NaN would spoil pixels that its trace does not reach.
        add_product(sums_[frame][i], Complex<Real>{counted[i] != 0 ? value.re : 0, counted[i] != 0 ? value.im : 0},
                    Complex<Real>{cosines[i], sines[i]});
      }
    }
  }

  /// How much longer than to the middle.
  [[nodiscard]] REFOCAL_HD Each<Length> paths_along(const Leg<Length>& leg) const {
    Each<Length> paths{};
    for (int i = 0; i < kPixels; ++i) paths[i] = leg.x * x_[i] + leg.y * y_[i] + leg.z * z_[i];
    if (std::signbit(leg.range)) {
      const Length bend = Length{-0.5} * leg.range;
      const Length skew = bend * leg.range;
      for (int i = 0; i < kPixels; ++i) paths[i] += (square_[i] - paths[i] * paths[i]) * (bend + skew * paths[i]);
    } else {
      for (int i = 0; i < kPixels; ++i) paths[i] = root_difference(leg.range, square_[i] + 2 * leg.range * paths[i]);
    }
    return paths;
  }

  /// sqrt(root^2 + more) - root, without the cancellation.
  REFOCAL_HD static Length root_difference(Length root, Length more) {
    const Length square = std::max(root * root + more, std::numeric_limits<Length>::min());
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(Length) == 4) return __fdividef(more, root + square * rsqrtf(square));
#endif
    return more / (root + std::sqrt(square));
  }

  Each<Length> x_{};
  Each<Length> y_{};
  Each<Length> z_{};
  Each<Length> square_{};
  Each<Length> slack_z_{};
  std::array<Each<Complex<Real>>, kFrames> sums_{};
};

/// Traces whose sights a tile holds at a time.
inline constexpr int kTracesAtOnce = 128;

/// These exist for (float, float), (float, double) and (double, double).
template <class Real, class Length>
void sum_on_cpu(Executor& executor, const Sum<Real, Length>& call);
template <class Real, class Length>
void sum_on_gpu(Stream& stream, const Sum<Real, Length>& call);

}  // namespace backproject
}  // namespace refocal
