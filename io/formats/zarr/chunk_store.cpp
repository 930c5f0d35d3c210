#include "io/formats/zarr/chunk_store.hpp"

#include "engine/core/recent_cache.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/host_copy.hpp"
#include "engine/platform/paths.hpp"
#include "io/formats/zarr/store.hpp"
#include "io/sources/dense.hpp"
#include "io/sources/storage_chunks.hpp"

namespace refocal::zarr {
namespace {

namespace fs = std::filesystem;

/// Calls `use` with a chunk's file, or returns false if it was never written. A link that leads nowhere is an error.
bool try_with_chunk(const fs::path& array, const std::string& key, const std::function<void(platform::File)>& use) try {
  const fs::path path = array / key;
  if (std::error_code ignored; status(path, ignored).type() == fs::file_type::not_found && !platform::is_link(path)) {
    if (!has_metadata(array)) throw RunError(text("{} was moved or removed while it was read", array.string()));
    return false;
  }
  use(platform::File::to_read(path));
  return true;
} catch (const DamagedChunk& damage) {
  throw RunError(text("cannot read {}: this chunk is damaged ({})", (array / key).string(), damage.what()));
} catch (const InputError& error) {
  throw RunError(error.what());
}

Buffer read_interval(const platform::File& file, Interval place) {
  Buffer bytes = allocate_bytes(place.size);
  file.read(place.begin, bytes.data(), place.size);
  return bytes;
}

void decode_interval(const platform::File& file, Interval place, const DecoderChain& decoders, Bytes target) {
  if (decoders.is_empty()) {
    require_size(place.size, target.size());
    return file.read(place.begin, target.data(), place.size);
  }
  if (place.size > decoders.max_stored_bytes())
    throw DamagedChunk(text("its {} bytes are too many for {} decoded ones", place.size, target.size()));
  decoders.decode(bytes_of(read_interval(file, place)), target);
}

/// The storage chunks are the files, or the inner chunks of shards.
class DecodingSource final : public ChunkedSource {
 public:
  DecodingSource(fs::path folder, ChunkStore store)
      : ChunkedSource(store.spec, store.sharding ? store.sharding->inner.shape : store.chunk),
        folder_(std::move(folder)),
        store_(std::move(store)),
        indices_(store_.sharding ? indices_to_keep(*store_.sharding) : 0) {}

 private:
  using ShardIndex = std::shared_ptr<const std::vector<Interval>>;

  static Index indices_to_keep(const Sharding& sharding) {
    constexpr Index kMaxIndices = 256;
    return std::clamp<Index>(kMinKeptBytes / sharding.index_decoders.chunk_bytes(), 1, kMaxIndices);
  }

  void decode(const Block& storage_chunk) override {
    const Bytes target(storage_chunk.data, chunk_layout().storage_chunk_bytes);
    const Shape position = nth_position(tiles_under(storage_chunk.region, store_.chunk), 0);
    const auto read_file = [&](const platform::File& file) {
      if (!store_.sharding) return decode_interval(file, {0, file.size()}, store_.decoders, target);
      const Sharding& sharding = *store_.sharding;
      const Index number =
          offset_in(tiles_under(storage_chunk.region, sharding.inner.shape), tile_at(position, sharding.counts));
      const Interval place = index_of(position, file, sharding)->at(number);
      place.size == 0 ? fill(storage_chunk) : decode_interval(file, place, sharding.inner_decoders, target);
    };
    if (!try_with_chunk(folder_, store_.keys(position), read_file)) fill(storage_chunk);
  }

  /// A chunk may be far larger than the array, and what lies outside that takes no memory as long as it is untouched.
  void fill(const Block& storage_chunk) const {
    const Region& box = storage_chunk.region;
    CallingThread thread;
    for_each_piece(
        Runs(intersect(box, whole(spec().shape)), box, box, spec().dtype.bytes()), nullptr, thread,
        [&](Runs::Offsets at, Index bytes) { fill_with(store_.fill, Bytes(storage_chunk.data + at.to, bytes)); });
  }

  ShardIndex index_of(const Shape& position, const platform::File& file, const Sharding& sharding) {
    const std::lock_guard lock(mutex_);
    return indices_.find_or_make(position, [&] {
      const Buffer stored = read_interval(file, sharding.locate_index(file.size()));
      return std::make_shared<const std::vector<Interval>>(sharding.decode_index(bytes_of(stored), file.size()));
    });
  }

  fs::path folder_;
  ChunkStore store_;
  std::mutex mutex_;
  RecentCache<Shape, ShardIndex> indices_;
};

/// Chunks without a codec may have any size, since any part of one can be read by itself.
class PlainSource final : public Source {
 public:
  PlainSource(fs::path folder, ChunkStore store)
      : Source(store.spec), folder_(std::move(folder)), store_(std::move(store)) {}

  void read(const Region& part, const Block& into, Executor& executor) override {
    if (is_empty(part)) return;
    const Region chunks = tiles_under(part, store_.chunk);
    executor.parallel_for(element_count(shape_of(chunks)),
                          [&](Index index) { read_chunk(nth_position(chunks, index), part, into, executor); });
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }

 private:
  void read_chunk(const Shape& position, const Region& part, const Block& into, Executor& executor) const {
    const Region box = tile_at(position, store_.chunk);
    const Region common = intersect(box, part);
    const auto from_corner = [&](Region region) {
      for (std::size_t axis = 0; axis < box.size(); ++axis) region[axis].begin -= box[axis].begin;
      return region;
    };
    const auto read_file = [&](platform::File file) {
      const ArraySpec chunk{store_.chunk, spec().dtype};
      require_size(file.size(), chunk.bytes());
      make_dense_source(chunk, std::make_shared<const platform::File>(std::move(file)), 0, std::endian::native)
          ->read(from_corner(common), {into.data, from_corner(into.region)}, executor);
    };
    if (try_with_chunk(folder_, store_.keys(position), read_file)) return;
    for_each_piece(Runs(common, box, into.region, spec().dtype.bytes()), into.data, executor,
                   [&](Runs::Offsets at, Index bytes) { fill_with(store_.fill, Bytes(into.data + at.to, bytes)); });
  }

  fs::path folder_;
  ChunkStore store_;
};

}  // namespace

std::string ChunkKeys::operator()(const Shape& position) const {
  std::vector<std::string> parts;
  if (has_prefix) parts.emplace_back("c");
  for (const Index index : position) parts.push_back(std::to_string(index));
  return parts.empty() ? "0" : join(parts, {&separator, 1});
}

std::unique_ptr<Source> make_chunk_source(const fs::path& folder, ChunkStore store) {
  // A smaller chunk is quicker to keep than to open again for each part of it.
  constexpr Index kMinPlainBytes = 16 * kMiB;
  if (!store.sharding && store.decoders.is_empty() && store.decoders.chunk_bytes() >= kMinPlainBytes)
    return std::make_unique<PlainSource>(folder, std::move(store));
  return std::make_unique<DecodingSource>(folder, std::move(store));
}

}  // namespace refocal::zarr
