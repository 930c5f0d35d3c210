// Each tile's samples are first gathered into a dense patch, so that the sums know nothing of edges or strides.
// Those sums are real: a complex sample is two lanes, and a complex kernel is two kernels.

#include <cstring>
#include <utility>
#include <vector>

#include "engine/backends/cpu/prefetch.hpp"
#include "engine/backends/cpu/stream.hpp"
#include "engine/backends/cpu/vectorised.hpp"
#include "stages/convolve/filter_call.hpp"

namespace refocal::cpu {
namespace {

/// The width of a strip. Two rows of it are eight registers of sums.
constexpr std::size_t kVectors = 4;
constexpr Index kTileBytes = 1024;
template <class In>
constexpr Index kTileWidth = kTileBytes / Index{sizeof(In)};
constexpr Index kTileRows = 32;
/// Taps are taken in blocks, each summed apart, which bounds both the patch and the rounding error.
constexpr Index kBlockBytes = 512;
constexpr Index kBlockRows = 32;
constexpr Index kBlockTaps = 1024;
/// After so many blocks, their sum is set aside in double.
constexpr Index kBlocksAtOnce = 128;
constexpr Index kWorkPerTask = 256 * kKiB;

template <class In, class Tap, Index kVectorBytes>
class TileFilter {
 public:
  using Real = RealOf<In>;

  // The two large arrays are written before they are read.
  explicit TileFilter(const FilterChunk<In, Tap>& chunk) : chunk_(chunk) {}  // NOLINT(*-member-init)

  void run(Index tile) {
    const auto& [z, y, x, batch_axes, boxes] = chunk_.layout;
    left_ = take_digit(tile, ceil_div(x.outputs, kTileWidth<In>)) * kTileWidth<In>;
    top_ = take_digit(tile, ceil_div(y.outputs, kTileRows)) * kTileRows;
    const Index plane = take_digit(tile, z.outputs);
    const WindowedLayout::Offsets box = chunk_.layout.box_offsets(tile);
    width_ = std::min(kTileWidth<In>, x.outputs - left_);
    height_ = std::min(kTileRows, y.outputs - top_);
    corner_ = chunk_.output + box.output + plane * z.output_stride + top_ * y.output_stride + left_ * x.output_stride;
    for (auto& part : sums_) std::fill_n(part.begin(), height_ * kPitch, 0);

    const Index columns = std::min(x.taps, kBlockBytes / Index{sizeof(In)});
    const Index rows = std::min(kBlockRows, kBlockTaps / columns);
    Index blocks = 0;
    for (Index kz = 0; kz < z.taps; ++kz) {
      const Index source = add_offsets(box.input, z.locate(plane + kz));
      for (Index ky = 0; ky < y.taps && source != kNowhere; ky += rows) {
        for (Index kx = 0; kx < x.taps; kx += columns) {
          const Interval down{ky, std::min(rows, y.taps - ky)};
          const Interval across{kx, std::min(columns, x.taps - kx)};
          gather(source, down, across);
          add_block(chunk_.taps + (kz * y.taps + ky) * x.taps + kx, down.size, across.size);
          if (++blocks % kBlocksAtOnce == 0) set_aside();
        }
      }
    }
    if (!totals_.empty()) take_back();
    store();
  }

 private:
  static constexpr Index kLanes = kIsComplex<In> ? 2 : 1;
  static constexpr Index kTapParts = kIsComplex<Tap> ? 2 : 1;
  static constexpr Index kStrip = Index{kVectors} * kVectorBytes / Index{sizeof(Real)};
  static constexpr Index kPitch = kTileBytes / Index{sizeof(Real)};
  static constexpr Index kSharedTilePitch = (kTileBytes + kBlockBytes) / Index{sizeof(Real)};

  using Vector [[gnu::vector_size(kVectorBytes)]] = Real;

  struct Strip {
    Vector vectors[kVectors];  // NOLINT(*-c-arrays): std::array would drop the attribute.
  };

  /// One part of a block of taps.
  struct Taps {
    const Real* first;
    Index pitch;
    Index rows;
    Index columns;
  };

  void gather(Index plane, Interval down, Interval across) {
    const WindowedAxis& x = chunk_.layout.x;
    const Index first = left_ + across.begin;
    const auto count = static_cast<int>(width_ + across.size - 1);
    const Index whole_strips = round_up(width_ * kLanes, kStrip) + (across.size - 1) * kLanes;
    const WindowedAxis::Stretch inside = x.input_stride == 1 ? x.stretch(first, count) : WindowedAxis::Stretch{};
    for (Index row = 0; row < height_ + down.size - 1; ++row) {
      Real* const line = &shared_tile_[row * kSharedTilePitch];
      const Index source = add_offsets(plane, chunk_.layout.y.locate(top_ + down.begin + row));
      std::fill(line + (source == kNowhere ? 0 : count * kLanes), line + whole_strips, 0);
      sources_[row] = source != kNowhere && inside.begin < inside.end
                          ? chunk_.input + (source + inside.origin + inside.begin)
                          : nullptr;
      if (source == kNowhere) continue;
      const auto fetch = [&](Index column) {
        const Index offset = x.locate(first + column);
        const In sample = offset == kNowhere ? In{} : chunk_.input[source + offset];
        std::memcpy(line + column * kLanes, &sample, sizeof sample);
      };
      for (Index column = 0; column < inside.begin; ++column) fetch(column);
      if (sources_[row] != nullptr)
        std::memcpy(line + inside.begin * kLanes, sources_[row], (inside.end - inside.begin) * sizeof(In));
      for (Index column = inside.end; column < count; ++column) fetch(column);
    }
  }

  void add_block(const Tap* taps, Index rows, Index columns) {
    for (Index part = 0; part < kTapParts; ++part) {
      const Taps block{reinterpret_cast<const Real*>(taps) + part, chunk_.layout.x.taps * kTapParts, rows, columns};
      for (Index row = 0; row < height_; row += 2) {
        for (Index strip = 0; strip < width_ * kLanes; strip += kStrip) {
          const Real* const samples = &shared_tile_[row * kSharedTilePitch + strip];
          Real* const total = &sums_[part][row * kPitch + strip];
          prefetch_strips(row, strip);
          row + 1 < height_ ? add_two_strips(samples, block, total) : add_strip(samples, block, total);
        }
      }
    }
  }

  void set_aside() {
    totals_.resize(kTapParts * height_ * kPitch);
    auto total = totals_.begin();
    for (auto& part : sums_) {
      for (Index i = 0; i < height_ * kPitch; ++i) *total++ += std::exchange(part[i], 0);
    }
  }

  void take_back() {
    auto total = totals_.begin();
    for (auto& part : sums_) {
      for (Index i = 0; i < height_ * kPitch; ++i) part[i] = static_cast<Real>(part[i] + *total++);
    }
    totals_.clear();
  }

  /// Prefetches the next tile's samples, and this one's outputs. Their rows are too short for the processor to foresee.
  void prefetch_strips(Index first_row, Index strip) const {
    for (const Index row : {first_row, first_row + 1}) {
      for (Index lane = strip; lane < strip + kStrip; lane += kCacheLine / Index{sizeof(Real)}) {
        if (sources_[row] != nullptr) prefetch(reinterpret_cast<const Real*>(sources_[row]) + kPitch + lane);
        prefetch(reinterpret_cast<const Real*>(corner_ + row * chunk_.layout.y.output_stride) + lane);
      }
    }
  }

  /// Each load of samples serves both, since most straddle two cache lines.
  static void add_two_strips(const Real* samples, const Taps& taps, Real* total) {
    Strip upper{};
    Strip lower{};
    add_line(samples, taps.columns, std::pair{&upper, taps.first});
    for (Index row = 1; row < taps.rows; ++row) {
      const Real* const line = taps.first + row * taps.pitch;
      add_line(samples + row * kSharedTilePitch, taps.columns, std::pair{&upper, line},
               std::pair{&lower, line - taps.pitch});
    }
    add_line(samples + taps.rows * kSharedTilePitch, taps.columns,
             std::pair{&lower, taps.first + (taps.rows - 1) * taps.pitch});
    add_to(total, upper);
    add_to(total + kPitch, lower);
  }

  static void add_strip(const Real* samples, const Taps& taps, Real* total) {
    Strip sums{};
    for (Index row = 0; row < taps.rows; ++row)
      add_line(samples + row * kSharedTilePitch, taps.columns, std::pair{&sums, taps.first + row * taps.pitch});
    add_to(total, sums);
  }

  /// Each target is a strip's sums and its row of taps.
  template <class... Targets>
  static void add_line(const Real* samples, Index columns, Targets... targets) {
    for (Index column = 0; column < columns; ++column) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kVectors; ++i) {
        Vector loaded;
        std::memcpy(&loaded, samples + column * kLanes + i * (kStrip / kVectors), sizeof loaded);
        ((targets.first->vectors[i] += targets.second[column * kTapParts] * loaded), ...);
      }
    }
  }

  static void add_to(Real* total, const Strip& sums) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kVectors; ++i) {
      Vector loaded;
      std::memcpy(&loaded, total + i * (kStrip / kVectors), sizeof loaded);
      loaded += sums.vectors[i];
      std::memcpy(total + i * (kStrip / kVectors), &loaded, sizeof loaded);
    }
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

  void store() const {
    const Index stride = chunk_.layout.x.output_stride;
    for (Index row = 0; row < height_; ++row) {
      auto* const line = corner_ + row * chunk_.layout.y.output_stride;
      if (!kIsComplex<Tap> && stride == 1) {
        std::memcpy(line, &sums_.front()[row * kPitch], width_ * sizeof(In));
        continue;
      }
      for (Index column = 0; column < width_; ++column) line[column * stride] = result(row * kPitch + column * kLanes);
    }
  }

  FilterChunk<In, Tap> chunk_;
  Index left_ = 0;
  Index top_ = 0;
  Index width_ = 0;
  Index height_ = 0;
  Product<In, Tap>* corner_ = nullptr;
  std::vector<double> totals_;
  /// Where the rows of the patch came from, if they were dense.
  std::array<const In*, kTileRows + kBlockRows> sources_{};
  alignas(64) std::array<Real, (kTileRows + kBlockRows - 1) * kSharedTilePitch> shared_tile_;
  alignas(64) std::array<std::array<Real, kTileRows * kPitch>, kTapParts> sums_;
};

template <class In, class Tap>
void run_tiles(const FilterChunk<In, Tap>& chunk, Executor& executor) {
  const auto& [z, y, x, batch_axes, boxes] = chunk.layout;
  const Index tiles = boxes * z.outputs * ceil_div(y.outputs, kTileRows) * ceil_div(x.outputs, kTileWidth<In>);
  const Index per_task =
      ceil_div(kWorkPerTask, std::min(y.outputs, kTileRows) * kTileWidth<In> * z.taps * y.taps * x.taps);
  const bool exceeds_narrow_strip = x.outputs * Index{sizeof(In)} > Index{kVectors} * 32;
  executor.parallel_for(ceil_div(tiles, per_task), [&](Index task) {
    with_widest_vectors(exceeds_narrow_strip, [&](auto bytes) {
      TileFilter<In, Tap, decltype(bytes)::value> filter(chunk);
      for (Index tile = task * per_task; tile < std::min(tiles, (task + 1) * per_task); ++tile) filter.run(tile);
    });
  });
}

}  // namespace

void filter_directly_now(Executor& executor, const FilterCall& call) {
  call.visit([&](const auto& chunk) { run_tiles(chunk, executor); });
}

void filter_directly(refocal::Stream& stream, const FilterCall& call) {
  dynamic_cast<Stream&>(stream).post([call](Executor& executor) { filter_directly_now(executor, call); });
}

}  // namespace refocal::cpu
