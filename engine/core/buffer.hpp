#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include "engine/core/index.hpp"

namespace refocal {

/// cudaMalloc aligns to this, and so does every buffer that is carved from a larger one.
inline constexpr Index kBufferAlignment = 256;

/// Owns memory on the host or on a device.
class Buffer {
 public:
  using Release = std::function<void(std::byte*)>;

  Buffer() = default;
  Buffer(std::byte* data, Index bytes, Release release) : memory_(data, std::move(release)), bytes_(bytes) {}

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] Index bytes() const { return memory_ ? bytes_ : 0; }

  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data());
  }

 private:
  std::unique_ptr<std::byte, Release> memory_;
  Index bytes_ = 0;
};

/// Allocates from the heap, without clearing the memory.
inline Buffer allocate_bytes(Index bytes) {
  return {static_cast<std::byte*>(operator new(bytes)), bytes, [](std::byte* memory) { operator delete(memory); }};
}

}  // namespace refocal
