#pragma once

#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// Reads the caller's array where it lies.
class MemorySource final : public Source {
 public:
  /// `owner`, if given, keeps the data alive.
  MemorySource(ArraySpec spec, const void* data, MemoryKind kind = MemoryKind::pageable,
               std::shared_ptr<const void> owner = {});

  void read(const Region& part, const Block& into, Executor& executor) override;
  [[nodiscard]] bool is_concurrent() const override { return true; }
  [[nodiscard]] std::optional<Storage<const std::byte>> storage() const override { return storage_; }

 private:
  Storage<const std::byte> storage_;
  std::shared_ptr<const void> owner_;
};

/// Writes straight into the caller's array.
class MemorySink final : public Sink {
 public:
  MemorySink(ArraySpec spec, void* data, MemoryKind kind = MemoryKind::pageable);

  void write(const ConstBlock& block, Executor& executor) override;
  [[nodiscard]] bool is_concurrent() const override { return true; }
  [[nodiscard]] std::optional<Storage<std::byte>> storage() const override { return storage_; }

 private:
  Storage<std::byte> storage_;
};

}  // namespace refocal
