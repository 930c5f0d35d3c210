#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "engine/core/index.hpp"

namespace refocal::backproject {

/// Rounds to the nearest whole number, which it gives both as a Length and as its low 32 bits.
template <class Length>
struct Nearest {
  Length value;
  std::uint32_t bits = 0;

  REFOCAL_HD explicit Nearest(Length exact) {
    constexpr auto kOffset = static_cast<Length>(sizeof(Length) == 4 ? 0x1.8p23 : 0x1.8p52);
    // Adding the offset rounds, and leaves the number in the low bits. On a GPU that is far cheaper than a conversion.
    const Length sum = exact + kOffset;
    value = sum - kOffset;
    std::conditional_t<sizeof(Length) == 4, std::uint32_t, std::uint64_t> stored = 0;
    std::memcpy(&stored, &sum, sizeof sum);
    bits = static_cast<std::uint32_t>(stored) - (sizeof(Length) == 4 ? 0x4B400000U : 0);
  }
};

}  // namespace refocal::backproject
