#include "io/formats/zarr/shards.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "engine/platform/host_copy.hpp"

namespace refocal::zarr {

Interval Sharding::locate_index(Index shard_bytes) const {
  const Index bytes = index_decoders.max_stored_bytes();
  if (shard_bytes < bytes) throw DamagedChunk("it is too short for a shard's index");
  return {has_index_at_start ? 0 : shard_bytes - bytes, bytes};
}

std::vector<Interval> Sharding::decode_index(ConstBytes stored, Index shard_bytes) const {
  // An entry is an offset and a size of 64 bits each, as an Interval is. All bits are set for an absent chunk.
  constexpr Interval kAbsent{-1, -1};
  std::vector<Interval> places(element_count(counts));
  index_decoders.decode(stored, as_writable_bytes(std::span(places)));
  for (Interval& place : places) {
    if (place == kAbsent) {
      place = {};
    } else if (place.begin < 0 || place.size <= 0 || place.size > shard_bytes - place.begin) {
      throw DamagedChunk("its index names bytes that it does not have");
    }
  }
  return places;
}

void add_whole_shards(const Sharding& sharding, const std::vector<std::byte>& fill, DecoderChain& chain) {
  const Index count = element_count(sharding.counts);
  Shape shape = sharding.counts;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= sharding.inner.shape[axis];
  const auto decode = [=](ConstBytes from, Bytes to) -> ConstBytes {
    const auto part = [&](Interval place) { return from.subspan(place.begin, place.size); };
    const std::vector<Interval> places =
        sharding.decode_index(part(sharding.locate_index(std::ssize(from))), std::ssize(from));
    const Buffer inner = allocate_bytes(sharding.inner.bytes());
    CallingThread thread;
    for (Index number = 0; number < count; ++number) {
      places[number].size == 0 ? fill_with(fill, bytes_of(inner))
                               : sharding.inner_decoders.decode(part(places[number]), bytes_of(inner));
      const Region box = nth_tile(shape, sharding.inner.shape, number);
      host_copy(Runs(box, box, whole(shape), sharding.inner.dtype.bytes()), inner.data(), to.data(), thread);
    }
    return to;
  };
  const Index inner_bytes = element_count({count, sharding.inner_decoders.max_stored_bytes()});
  chain.add(decode, inner_bytes + sharding.index_decoders.max_stored_bytes());
}

void fill_with(ConstBytes element, Bytes target) {
  std::ranges::copy(element, target.begin());
  for (std::size_t done = element.size(); done < target.size(); done *= 2)
    std::ranges::copy(target.first(std::min(done, target.size() - done)), target.subspan(done).begin());
}

}  // namespace refocal::zarr
