#include "engine/runtime/scan.hpp"

#include <algorithm>

namespace refocal {
namespace {

constexpr Index kSlabElements = kMiB;

}  // namespace

std::vector<Number> read_numbers(Source& source, const Region& region) {
  CallingThread thread;
  return read_numbers(source, region, thread);
}

std::vector<Number> read_numbers(Source& source, const Region& region, Executor& executor) {
  const ArraySpec part{shape_of(region), source.spec().dtype};
  std::vector<Number> numbers(part.elements());
  if (numbers.empty()) return numbers;
  std::vector<std::byte> stored(part.bytes());
  source.read(region, {stored.data(), region}, executor);
  visit_scalar(part.dtype.scalar, [&]<class T>(T) {
    const auto* next = reinterpret_cast<const T*>(stored.data());
    for (Number& number : numbers) {
      number.real(static_cast<double>(*next++));
      if (part.dtype.complex) number.imag(static_cast<double>(*next++));
    }
  });
  return numbers;
}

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

void pour_out(Source& source, const std::function<void(std::span<const std::byte>)>& take) {
  std::vector<std::byte> bytes;
  CallingThread thread;
  for_each_slab(whole(source.spec().shape), [&](const Region& slab) {
    bytes.resize(element_count(shape_of(slab)) * source.spec().dtype.bytes());
    source.read(slab, {bytes.data(), slab}, thread);
    take(bytes);
  });
}

void pour_in(Sink& sink, const std::function<void(std::span<std::byte>)>& fill) {
  std::vector<std::byte> bytes;
  CallingThread thread;
  for_each_slab(whole(sink.spec().shape), [&](const Region& slab) {
    bytes.resize(element_count(shape_of(slab)) * sink.spec().dtype.bytes());
    fill(bytes);
    sink.write({bytes.data(), slab}, thread);
  });
}

NonFiniteCensus count_non_finite(Source& source, const std::function<void()>& poll) {
  NonFiniteCensus census;
  Index offset = 0;
  for_each_slab(whole(source.spec().shape), [&](const Region& slab) {
    poll();
    for (const Number value : read_numbers(source, slab)) {
      if (!is_finite(value) && census.count++ == 0) census.first = position_of(offset, source.spec().shape);
      ++offset;
    }
  });
  return census;
}

}  // namespace refocal
