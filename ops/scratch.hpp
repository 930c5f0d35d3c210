#pragma once

#include <span>

#include "engine/core/buffer.hpp"
#include "engine/core/error.hpp"

namespace refocal {

/// What `carve` takes for a buffer of this size.
constexpr Index carved_bytes(Index bytes) { return round_up(bytes, kBufferAlignment); }

/// Takes a buffer off the front of a step's scratch.
template <class T = std::byte>
T* carve(std::span<std::byte>& scratch, Index count) {
  const Index bytes = carved_bytes(count * Index{sizeof(T)});
  REFOCAL_CHECK(bytes <= std::ssize(scratch));
  return reinterpret_cast<T*>(std::exchange(scratch, scratch.subspan(bytes)).data());
}

}  // namespace refocal
