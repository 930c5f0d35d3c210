#pragma once

// These are the stored types that C++ lacks.

#include <cstdint>
#include <cstring>

#include "engine/core/index.hpp"

namespace refocal {

/// A stored truth value: any byte but 0 is true.
struct Logical {
  std::uint8_t byte;

  REFOCAL_HD operator float() const { return byte != 0 ? 1.0F : 0.0F; }
};

/// A stored IEEE binary16.
struct Half {
  std::uint16_t bits;

  REFOCAL_HD operator float() const {
    const std::uint32_t magnitude = bits & 0x7FFFU;
    const bool special = magnitude >= 0x7C00U;
    const std::uint32_t widened = special ? (magnitude << 13U) | 0x7F800000U : (magnitude << 13U) + (112U << 23U);
    float value = 0;
    std::memcpy(&value, &widened, sizeof value);
    if (magnitude < 0x400U) value = static_cast<float>(magnitude) * 0x1p-24F;
    return (bits & 0x8000U) != 0 ? -value : value;
  }
};

}  // namespace refocal
