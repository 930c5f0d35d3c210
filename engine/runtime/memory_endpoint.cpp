#include "engine/runtime/memory_endpoint.hpp"

#include "engine/core/error.hpp"
#include "engine/platform/host_copy.hpp"

namespace refocal {

MemorySource::MemorySource(ArraySpec spec, const void* data, MemoryKind kind, std::shared_ptr<const void> owner)
    : Source(std::move(spec)), storage_{static_cast<const std::byte*>(data), kind}, owner_(std::move(owner)) {}

void MemorySource::read(const Region& part, const Block& into, Executor& executor) {
  REFOCAL_CHECK(storage_.kind != MemoryKind::device);
  copy_to_staging(Runs(part, whole(spec().shape), into.region, spec().dtype.bytes()), storage_.data, into.data,
                  executor);
}

MemorySink::MemorySink(ArraySpec spec, void* data, MemoryKind kind)
    : Sink(std::move(spec)), storage_{static_cast<std::byte*>(data), kind} {}

void MemorySink::write(const ConstBlock& block, Executor& executor) {
  REFOCAL_CHECK(storage_.kind != MemoryKind::device);
  const Runs runs(block.region, block.region, whole(spec().shape), spec().dtype.bytes());
  host_copy(runs, block.data, storage_.data, executor);
}

}  // namespace refocal
