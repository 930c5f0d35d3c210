#include "io/sources/sliced.hpp"

#include <algorithm>
#include <cstring>

#include "engine/core/buffer.hpp"

namespace refocal {
namespace {

constexpr Index kMaxGatheredBytes = 4 * kMiB;
/// A gap this long is quicker to skip than to read.
constexpr Index kSkippedBytes = 32 * kKiB;

ArraySpec sliced_spec(DType dtype, const std::vector<Slice>& slices) {
  ArraySpec spec{.dtype = dtype};
  for (const Slice& slice : slices) {
    if (!slice.dropped) spec.shape.push_back(slice.count);
  }
  return spec;
}

class SlicedSource final : public Source {
 public:
  SlicedSource(std::shared_ptr<Source> source, std::vector<Slice> slices)
      : Source(sliced_spec(source->spec().dtype, slices)), source_(std::move(source)), corner_(slices.size()) {
    for (const Slice& slice : slices) corner_[slice.axis] = {slice.first, 1};
    std::erase_if(slices, [](const Slice& slice) { return slice.dropped; });
    kept_ = std::move(slices);
    storage_chunk_ = source_->chunk_layout().storage_chunk;
    storage_chunk_.resize(corner_.size(), 1);
  }

  void read(const Region& part, const Block& into, Executor& executor) override {
    if (is_empty(part)) return;
    const Region box = box_under(part);
    const Index element_bytes = spec().dtype.bytes();
    const Index box_bytes = element_count(shape_of(box)) * element_bytes;
    if (box_bytes == element_count(shape_of(part)) * element_bytes && keeps_order(part)) {
      Region frame = box;
      for (std::size_t axis = 0; axis < part.size(); ++axis) {
        Interval& along = frame[kept_[axis].axis];
        along = {along.begin - (part[axis].begin - into.region[axis].begin), into.region[axis].size};
      }
      return source_->read(box, {into.data, frame}, executor);
    }
    const std::optional<std::size_t> axis = slowest_cut(part, box);
    if (!axis) return gather(part, box, into, executor);
    const Index gap = (std::abs(kept_[*axis].step) - 1) * (box_bytes / box[kept_[*axis].axis].size);
    if (box_bytes <= kMaxGatheredBytes && gap < kSkippedBytes) return gather(part, box, into, executor);
    const Interval along = part[*axis];
    const Index middle = place_of_cut(kept_[*axis], along);
    const auto read_half = [&](Index half) {
      Region piece = part;
      piece[*axis] = half == 0 ? Interval{along.begin, middle - along.begin} : Interval{middle, along.end() - middle};
      read(piece, into, executor);
    };
    CallingThread thread;
    (is_concurrent() ? executor : thread).parallel_for(2, read_half);
  }

  [[nodiscard]] bool is_concurrent() const override { return source_->is_concurrent(); }
  void cache_chunks(Index count) override { source_->cache_chunks(count); }

  [[nodiscard]] ChunkLayout chunk_layout() const override {
    const ChunkLayout stored = source_->chunk_layout();
    if (stored.storage_chunk.empty()) return {};
    ChunkLayout seen{.storage_chunk_bytes = stored.storage_chunk_bytes};
    for (const Slice& slice : kept_)
      seen.storage_chunk.push_back(ceil_div(stored.storage_chunk[slice.axis], std::abs(slice.step)));
    return seen;
  }

 private:
  [[nodiscard]] Region box_under(const Region& part) const {
    Region box = corner_;
    for (std::size_t axis = 0; axis < part.size(); ++axis) {
      const Slice& slice = kept_[axis];
      const Index span = (part[axis].size - 1) * slice.step;
      box[slice.axis] = {slice.first + part[axis].begin * slice.step + std::min<Index>(span, 0), std::abs(span) + 1};
    }
    return box;
  }

  [[nodiscard]] bool keeps_order(const Region& part) const {
    for (std::size_t axis = 0; axis < part.size(); ++axis) {
      if (kept_[axis].step < 0 && part[axis].size > 1) return false;
    }
    return std::ranges::is_sorted(kept_, {}, &Slice::axis);
  }

  /// The source's slowest axis along which the part can be cut without cutting a storage chunk, which both halves would
  /// decode.
  [[nodiscard]] std::optional<std::size_t> slowest_cut(const Region& part, const Region& box) const {
    const Region storage_chunks = tiles_under(box, storage_chunk_);
    std::optional<std::size_t> slowest;
    for (std::size_t axis = 0; axis < part.size(); ++axis) {
      if (storage_chunks[kept_[axis].axis].size > 1 && (!slowest || kept_[axis].axis < kept_[*slowest].axis))
        slowest = axis;
    }
    return slowest;
  }

  /// The first sample of a storage chunk, near the middle.
  [[nodiscard]] Index place_of_cut(const Slice& slice, Interval along) const {
    const auto storage_chunk_of = [&](Index sample) {
      return (slice.first + sample * slice.step) / storage_chunk_[slice.axis];
    };
    const Index middle = along.begin + along.size / 2;
    for (Index away = 0;; ++away) {
      for (const Index place : {middle - away, middle + away}) {
        if (place > along.begin && place < along.end() && storage_chunk_of(place - 1) != storage_chunk_of(place))
          return place;
      }
    }
  }

  void gather(const Region& part, const Region& box, const Block& into, Executor& executor) {
    const Index element_bytes = spec().dtype.bytes();
    const Buffer stored = allocate_bytes(element_count(shape_of(box)) * element_bytes);
    source_->read(box, {stored.data(), box}, executor);
    const Slice& last = kept_.back();
    const Index stride = last.step * dense_strides(shape_of(box))[last.axis] * element_bytes;
    Region rows = part;
    rows.back().size = 1;
    for (Index row = 0, count = element_count(shape_of(rows)); row < count; ++row) {
      Region start = rows;
      Index rest = row;
      for (std::size_t axis = start.size(); axis-- > 0;)
        start[axis] = {rows[axis].begin + take_digit(rest, rows[axis].size), 1};
      const std::byte* const from = stored.data() + offset_in(box_under(start), box) * element_bytes;
      std::byte* const to = into.data + offset_in(start, into.region) * element_bytes;
      for (Index i = 0; i < part.back().size; ++i)
        std::memcpy(to + i * element_bytes, from + i * stride, element_bytes);
    }
  }

  std::shared_ptr<Source> source_;
  /// The source's sample that comes first.
  Region corner_;
  std::vector<Slice> kept_;
  Shape storage_chunk_;
};

}  // namespace

std::unique_ptr<Source> make_sliced_source(std::shared_ptr<Source> source, std::vector<Slice> slices) {
  return std::make_unique<SlicedSource>(std::move(source), std::move(slices));
}

}  // namespace refocal
