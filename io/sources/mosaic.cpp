#include "io/sources/mosaic.hpp"

#include <cstring>

#include "engine/core/error.hpp"
#include "engine/platform/host_copy.hpp"
#include "io/sources/open_members.hpp"
#include "io/sources/sliced.hpp"

namespace refocal {
namespace {

/// Smaller blocks of a tile cost less to read together and deal out than to read one by one.
constexpr Index kMinBlockBytes = 64 * kKiB;

/// It errs towards true.
bool may_overlap(const Stripes& one, const Stripes& other) {
  if (one.inside(other.bounds()).size == 0 || other.inside(one.bounds()).size == 0) return false;
  if (one.stride != other.stride) return true;
  const Index shift = ((other.first - one.first) % one.stride + one.stride) % one.stride;
  return shift < one.width || one.stride - shift < other.width;
}

/// It compares each tile only with those that begin before it ends, on the axis where tiles are shortest.
bool may_any_overlap(const std::vector<MosaicTile>& tiles, const Shape& shape) {
  if (shape.empty() || tiles.size() < 2) return tiles.size() > 1;
  std::vector<const Hyperslab*> places;
  std::vector<double> depths(shape.size());
  for (const MosaicTile& tile : tiles) {
    places.push_back(&tile.place);
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      depths[axis] += static_cast<double>(tile.place[axis].bounds().size) / static_cast<double>(shape[axis]);
  }
  const std::size_t axis = std::ranges::min_element(depths) - depths.begin();
  std::ranges::sort(places, {}, [&](const Hyperslab* place) { return (*place)[axis].first; });
  for (auto one = places.begin(); one != places.end(); ++one) {
    const Index end = (**one)[axis].bounds().end();
    for (auto other = one + 1; other != places.end() && (**other)[axis].first < end; ++other) {
      if (std::ranges::equal(**one, **other, may_overlap)) return true;
    }
  }
  return false;
}

/// What one read takes from a tile.
class TileRead {
 public:
  TileRead(const MosaicTile& tile, const Region& part, const Block& into) : tile_(tile), into_(into) {
    for (std::size_t axis = 0; axis < part.size(); ++axis) numbers_.push_back(tile.place[axis].inside(part[axis]));
  }

  [[nodiscard]] const MosaicTile& tile() const { return tile_; }
  [[nodiscard]] Index elements() const { return element_count(shape_of(numbers_)); }

  /// `selection` is what the tile's slices select from its member.
  void read(Source& selection, Executor& executor) const {
    Shape widths;
    for (const Stripes& stripes : tile_.place) widths.push_back(stripes.width);
    const Region blocks = tiles_under(numbers_, widths);
    const Index count = element_count(shape_of(blocks));
    const bool are_small = count > 1 && elements() / count * selection.spec().dtype.bytes() < kMinBlockBytes;
    if (are_small || !can_read_in_place()) return read_and_deal_out(selection, executor);
    executor.parallel_for(count, [&](Index index) {
      read_in_place(selection, intersect(tile_at(nth_position(blocks, index), widths), numbers_), executor);
    });
  }

 private:
  [[nodiscard]] Region on_own_axes(const Region& region) const {
    Region own;
    for (const std::size_t axis : tile_.axes) own.push_back(region[axis]);
    return own;
  }

  /// An axis that the tile lacks would leave gaps among its own, unless it comes before them or has one index.
  [[nodiscard]] bool can_read_in_place() const {
    const Shape room = shape_of(into_.region);
    return tile_.axes.empty() ||
           element_count(room, tile_.axes.front(), room.size()) == element_count(shape_of(on_own_axes(into_.region)));
  }

  void read_in_place(Source& selection, const Region& block, Executor& executor) const {
    Region frame = into_.region;
    for (std::size_t axis = 0; axis < frame.size(); ++axis)
      frame[axis].begin += block[axis].begin - tile_.place[axis][block[axis].begin];
    Region corner = block;
    for (const std::size_t axis : tile_.axes) corner[axis] = frame[axis];
    std::byte* const data = into_.data + offset_in(corner, frame) * selection.spec().dtype.bytes();
    selection.read(on_own_axes(block), {data, on_own_axes(frame)}, executor);
  }

  void read_and_deal_out(Source& selection, Executor& executor) const {
    const Index element_bytes = selection.spec().dtype.bytes();
    const Buffer values = allocate_bytes(elements() * element_bytes);
    selection.read(on_own_axes(numbers_), {values.data(), on_own_axes(numbers_)}, executor);
    Shape strides = dense_strides(shape_of(into_.region));
    for (Index& stride : strides) stride *= element_bytes;
    deal_out(0, strides, values.data(), into_.data);
  }

  /// Copies the values along this axis and the faster ones, and returns where the next values lie.
  const std::byte* deal_out(std::size_t axis, const Shape& strides, const std::byte* from, std::byte* to) const {
    const Stripes& stripes = tile_.place[axis];
    for (Index number = numbers_[axis].begin; number < numbers_[axis].end();) {
      std::byte* const target = to + (stripes[number] - into_.region[axis].begin) * strides[axis];
      if (axis + 1 < strides.size()) {
        from = deal_out(axis + 1, strides, from, target);
        ++number;
        continue;
      }
      const Index run = std::min(stripes.width - number % stripes.width, numbers_[axis].end() - number);
      std::memcpy(target, from, run * strides[axis]);
      from += run * strides[axis];
      number += run;
    }
    return from;
  }

  const MosaicTile& tile_;
  const Block& into_;
  /// Counted among the tile's stripes, on each of the mosaic's axes.
  Region numbers_;
};

class MosaicSource final : public Source {
 public:
  MosaicSource(ArraySpec spec, Mosaic mosaic)
      : Source(std::move(spec)),
        tiles_(std::move(mosaic.tiles)),
        fill_(std::move(mosaic.fill)),
        are_disjoint_(!may_any_overlap(tiles_, this->spec().shape)),
        members_(std::move(mosaic.open)) {
    if (!tiles_.empty()) chunk_layout_ = layout_like(tiles_.front());
  }

  void read(const Region& part, const Block& into, Executor& executor) override try {
    const auto meets = [](const Stripes& stripes, Interval interval) { return stripes.inside(interval).size > 0; };
    std::vector<TileRead> reads;
    Index covered = 0;
    for (const MosaicTile& tile : tiles_) {
      if (std::ranges::equal(tile.place, part, meets)) covered += reads.emplace_back(tile, part, into).elements();
    }
    if (!are_disjoint_ || covered < element_count(shape_of(part))) fill(part, into, executor);
    CallingThread in_order;
    (are_disjoint_ ? executor : in_order).parallel_for(std::ssize(reads), [&](Index index) {
      reads[index].read(*select(reads[index].tile(), std::ssize(reads)), executor);
    });
  } catch (const InputError& error) {
    throw RunError(error.what());  // Every member could be opened before the run.
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }
  [[nodiscard]] ChunkLayout chunk_layout() const override { return chunk_layout_; }
  void cache_chunks(Index count) override { members_.set_cache_bytes(count * chunk_layout_.storage_chunk_bytes); }

 private:
  std::unique_ptr<Source> select(const MosaicTile& tile, Index together) {
    return make_sliced_source(members_.get(tile.member, together), tile.slices);
  }

  /// Members are nearly always stored alike, and the planner needs only an estimate.
  ChunkLayout layout_like(const MosaicTile& tile) {
    const ChunkLayout own = select(tile, 1)->chunk_layout();
    if (own.storage_chunk.empty()) return {};
    Shape chunk(spec().rank(), 1);
    for (std::size_t i = 0; i < tile.axes.size(); ++i) {
      Stripes stripes = tile.place[tile.axes[i]];
      stripes.size = std::min(stripes.size, own.storage_chunk[i]);
      chunk[tile.axes[i]] = stripes.bounds().size;
    }
    return {chunk, std::max(own.storage_chunk_bytes, ArraySpec{chunk, spec().dtype}.bytes())};
  }

  void fill(const Region& part, const Block& into, Executor& executor) const {
    const Runs runs(part, part, into.region, std::ssize(fill_));
    for_each_piece(runs, nullptr, executor, [&](Runs::Offsets at, Index bytes) {
      std::byte* const target = into.data + at.to;
      std::ranges::copy(fill_, target);
      for (Index done = std::ssize(fill_); done < bytes; done *= 2)
        std::memcpy(target + done, target, std::min(done, bytes - done));
    });
  }

  std::vector<MosaicTile> tiles_;
  std::vector<std::byte> fill_;
  bool are_disjoint_;
  OpenMembers members_;
  ChunkLayout chunk_layout_;
};

}  // namespace

std::unique_ptr<Source> make_mosaic_source(ArraySpec spec, Mosaic mosaic) {
  return std::make_unique<MosaicSource>(std::move(spec), std::move(mosaic));
}

}  // namespace refocal
