#pragma once

#include <optional>

#include "engine/backends/device.hpp"
#include "engine/core/executor.hpp"
#include "engine/core/region.hpp"

namespace refocal {

/// A whole array, dense in memory.
template <class Byte>
struct Storage {
  Byte* data = nullptr;
  MemoryKind kind = MemoryKind::pageable;
};

/// A source or a sink. It is called on the executor's threads, or on any thread if it is concurrent, and may use the
/// executor itself.
template <class Byte>
class Endpoint : public Interface {
 public:
  explicit Endpoint(ArraySpec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] const ArraySpec& spec() const { return spec_; }

  /// If false, calls come one at a time, in the order of the chunks.
  [[nodiscard]] virtual bool is_concurrent() const { return false; }

  /// Lets a device that can reach this memory go to it directly.
  [[nodiscard]] virtual std::optional<Storage<Byte>> storage() const { return std::nullopt; }

 private:
  ArraySpec spec_;
};

class Source : public Endpoint<const std::byte> {
 public:
  using Endpoint::Endpoint;

  /// Fills `part`, which lies inside both the array and the block.
  virtual void read(const Region& part, const Block& into, Executor& executor) = 0;

  [[nodiscard]] virtual ChunkLayout chunk_layout() const { return {}; }
  /// Sets how many decoded storage chunks the source may keep for later reads.
  virtual void cache_chunks(Index /*count*/) {}
};

class Sink : public Endpoint<std::byte> {
 public:
  using Endpoint::Endpoint;

  /// A run writes each element once.
  virtual void write(const ConstBlock& block, Executor& executor) = 0;
};

}  // namespace refocal
