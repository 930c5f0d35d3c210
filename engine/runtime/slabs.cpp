#include "engine/runtime/slabs.hpp"

#include <vector>

namespace refocal {
namespace {

constexpr Index kSlabElements = kMiB;

}  // namespace

void for_each_slab(const Region& region, const std::function<void(const Region&)>& visit) {
  if (is_empty(region)) return;
  const Shape shape = shape_of(region);
  const Shape tile = dense_tile(shape, kSlabElements);
  const Index count = element_count(tile_counts(shape, tile));
  for (Index index = 0; index < count; ++index) {
    Region slab = nth_tile(shape, tile, index);
    for (std::size_t axis = 0; axis < slab.size(); ++axis) slab[axis].begin += region[axis].begin;
    visit(slab);
  }
}

void read_in_slabs(Source& source, const std::function<void(std::span<const std::byte>)>& take) {
  std::vector<std::byte> bytes;
  CallingThread thread;
  for_each_slab(whole(source.spec().shape), [&](const Region& slab) {
    bytes.resize(element_count(shape_of(slab)) * source.spec().dtype.bytes());
    source.read(slab, {bytes.data(), slab}, thread);
    take(bytes);
  });
}

void write_in_slabs(Sink& sink, const std::function<void(std::span<std::byte>)>& fill) {
  std::vector<std::byte> bytes;
  CallingThread thread;
  for_each_slab(whole(sink.spec().shape), [&](const Region& slab) {
    bytes.resize(element_count(shape_of(slab)) * sink.spec().dtype.bytes());
    fill(bytes);
    sink.write({bytes.data(), slab}, thread);
  });
}

}  // namespace refocal
