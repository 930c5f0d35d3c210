// Each tile's samples are first gathered into a dense patch, so that the sums know nothing of edges or strides.
// Those sums are real: a complex sample is two lanes, and a complex kernel is two kernels.

#include <cstring>

#include "engine/cpu/stream.hpp"
#include "engine/cpu/vectorised.hpp"
#include "stages/convolve/filter_call.hpp"

namespace refocal::cpu {
namespace {

/// Eight AVX registers of sums.
constexpr Index kStripBytes = 256;
constexpr Index kTileBytes = 4 * kStripBytes;
constexpr Index kTileRows = 32;
/// Taps are taken in blocks, each summed apart, which bounds both the patch and the rounding error.
constexpr Index kBlockBytes = 512;
constexpr Index kBlockRows = 32;
constexpr Index kBlockTaps = 1024;
constexpr Index kWorkPerTask = 256 * kKiB;

template <class In, class Tap>
class TileFilter {
 public:
  using Real = RealOf<In>;
  static constexpr Index kWidth = kTileBytes / Index{sizeof(In)};

  // The two large arrays are written before they are read.
  explicit TileFilter(const FilterChunk<In, Tap>& chunk) : chunk_(chunk) {}  // NOLINT(*-member-init)

  void run(Index tile) {
    const auto& [z, y, x, batch_axes, boxes] = chunk_.layout;
    left_ = take_digit(tile, ceil_div(x.outputs, kWidth)) * kWidth;
    top_ = take_digit(tile, ceil_div(y.outputs, kTileRows)) * kTileRows;
    const Index plane = take_digit(tile, z.outputs);
    const WindowedLayout::Offsets box = chunk_.layout.box_offsets(tile);
    width_ = std::min(kWidth, x.outputs - left_);
    height_ = std::min(kTileRows, y.outputs - top_);
    for (auto& part : sums_) std::fill_n(part.begin(), height_ * kPitch, 0);

    const Index columns = std::min(x.taps, kBlockBytes / Index{sizeof(In)});
    const Index rows = std::min(kBlockRows, kBlockTaps / columns);
    for (Index kz = 0; kz < z.taps; ++kz) {
      const Index source = add_offsets(box.input, z.locate(plane + kz));
      for (Index ky = 0; ky < y.taps && source != kNowhere; ky += rows) {
        for (Index kx = 0; kx < x.taps; kx += columns) {
          const Interval down{ky, std::min(rows, y.taps - ky)};
          const Interval across{kx, std::min(columns, x.taps - kx)};
          gather(source, down, across);
          add_block(chunk_.taps + (kz * y.taps + ky) * x.taps + kx, down.size, across.size);
        }
      }
    }
    store(chunk_.output + box.output + plane * z.output_stride + top_ * y.output_stride + left_ * x.output_stride);
  }

 private:
  static constexpr Index kLanes = kIsComplex<In> ? 2 : 1;
  static constexpr Index kTapParts = kIsComplex<Tap> ? 2 : 1;
  static constexpr Index kStrip = kStripBytes / Index{sizeof(Real)};
  static constexpr Index kPitch = kTileBytes / Index{sizeof(Real)};
  static constexpr Index kPatchPitch = (kTileBytes + kBlockBytes) / Index{sizeof(Real)};

  void gather(Index plane, Interval down, Interval across) {
    const WindowedAxis& x = chunk_.layout.x;
    const Index first = left_ + across.begin;
    const auto count = static_cast<int>(width_ + across.size - 1);
    const Index whole_strips = round_up(width_ * kLanes, kStrip) + (across.size - 1) * kLanes;
    const WindowedAxis::Stretch inside = x.input_stride == 1 ? x.stretch(first, count) : WindowedAxis::Stretch{};
    for (Index row = 0; row < height_ + down.size - 1; ++row) {
      Real* const line = &patch_[row * kPatchPitch];
      const Index source = add_offsets(plane, chunk_.layout.y.locate(top_ + down.begin + row));
      std::fill(line + (source == kNowhere ? 0 : count * kLanes), line + whole_strips, 0);
      if (source == kNowhere) continue;
      const auto fetch = [&](Index column) {
        const Index offset = x.locate(first + column);
        const In sample = offset == kNowhere ? In{} : chunk_.input[source + offset];
        std::memcpy(line + column * kLanes, &sample, sizeof sample);
      };
      for (Index column = 0; column < inside.begin; ++column) fetch(column);
      if (inside.begin < inside.end) {
        std::memcpy(line + inside.begin * kLanes, chunk_.input + (source + inside.origin + inside.begin),
                    (inside.end - inside.begin) * sizeof(In));
      }
      for (Index column = inside.end; column < count; ++column) fetch(column);
    }
  }

  void add_block(const Tap* taps, Index rows, Index columns) {
    for (Index part = 0; part < kTapParts; ++part) {
      for (Index row = 0; row < height_; ++row) {
        for (Index strip = 0; strip < width_ * kLanes; strip += kStrip) {
          add_strip(&patch_[row * kPatchPitch + strip], reinterpret_cast<const Real*>(taps) + part, rows, columns,
                    &sums_[part][row * kPitch + strip]);
        }
      }
    }
  }

  void add_strip(const Real* samples, const Real* taps, Index rows, Index columns, Real* total) const {
    std::array<Real, kStrip> sums{};
    // One loop over the taps, since the compiler keeps `sums` in registers only across the loop just outside.
    for (Index left = rows * columns, column = 0; left > 0; --left) {
      const Real tap = taps[column * kTapParts];
      for (Index i = 0; i < kStrip; ++i) sums[i] += tap * samples[column * kLanes + i];
      if (++column < columns || left == 1) continue;
      column = 0;
      samples += kPatchPitch;
      taps += chunk_.layout.x.taps * kTapParts;
    }
    for (Index i = 0; i < kStrip; ++i) total[i] += sums[i];
  }

  [[nodiscard]] Product<In, Tap> result(Index at) const {
    const auto& by_real = sums_.front();
    const auto& by_imaginary = sums_.back();
    if constexpr (kIsComplex<In> && kIsComplex<Tap>) {
      return {by_real[at] - by_imaginary[at + 1], by_real[at + 1] + by_imaginary[at]};
    } else if constexpr (kIsComplex<In>) {
      return {by_real[at], by_real[at + 1]};
    } else if constexpr (kIsComplex<Tap>) {
      return {by_real[at], by_imaginary[at]};
    } else {
      return by_real[at];
    }
  }

  void store(Product<In, Tap>* corner) const {
    const Index stride = chunk_.layout.x.output_stride;
    for (Index row = 0; row < height_; ++row) {
      auto* const line = corner + row * chunk_.layout.y.output_stride;
      for (Index column = 0; column < width_; ++column) line[column * stride] = result(row * kPitch + column * kLanes);
    }
  }

  FilterChunk<In, Tap> chunk_;
  Index left_ = 0;
  Index top_ = 0;
  Index width_ = 0;
  Index height_ = 0;
  alignas(64) std::array<Real, (kTileRows + kBlockRows - 1) * kPatchPitch> patch_;
  alignas(64) std::array<std::array<Real, kTileRows * kPitch>, kTapParts> sums_;
};

template <class In, class Tap>
void run_tiles(const FilterChunk<In, Tap>& chunk, Executor& executor) {
  constexpr Index kWidth = TileFilter<In, Tap>::kWidth;
  const auto& [z, y, x, batch_axes, boxes] = chunk.layout;
  const Index tiles = boxes * z.outputs * ceil_div(y.outputs, kTileRows) * ceil_div(x.outputs, kWidth);
  const Index per_task = ceil_div(kWorkPerTask, std::min(y.outputs, kTileRows) * kWidth * z.taps * y.taps * x.taps);
  executor.parallel_for(ceil_div(tiles, per_task), [&](Index task) {
    vectorised([&] {
      TileFilter<In, Tap> filter(chunk);
      for (Index tile = task * per_task; tile < std::min(tiles, (task + 1) * per_task); ++tile) filter.run(tile);
    });
  });
}

}  // namespace

void filter_directly(refocal::Stream& stream, const FilterCall& call) {
  dynamic_cast<Stream&>(stream).post(
      [call](Executor& executor) { call.visit([&](const auto& chunk) { run_tiles(chunk, executor); }); });
}

}  // namespace refocal::cpu
