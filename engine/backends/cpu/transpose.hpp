#pragma once

#include <array>
#include <cstring>

#include "engine/core/index.hpp"

namespace refocal::cpu {

inline constexpr Index kSquareSide = 4;

/// Transposes a square of elements. Call it within `vectorised`. Pitches are in elements.
template <class Element>
void transpose_square(const Element* from, Index from_pitch, Element* to, Index to_pitch) {
#ifdef __GNUC__
  if constexpr (sizeof(Element) == sizeof(std::uint64_t)) {
    using Row [[gnu::vector_size(kSquareSide * sizeof(std::uint64_t))]] = std::uint64_t;
    Row a;
    Row b;
    Row c;
    Row d;
    for (Index row = 0; Row* const target : {&a, &b, &c, &d})
      std::memcpy(target, from + row++ * from_pitch, sizeof(Row));
    const Row even_ab = __builtin_shufflevector(a, b, 0, 4, 2, 6);
    const Row odd_ab = __builtin_shufflevector(a, b, 1, 5, 3, 7);
    const Row even_cd = __builtin_shufflevector(c, d, 0, 4, 2, 6);
    const Row odd_cd = __builtin_shufflevector(c, d, 1, 5, 3, 7);
    a = __builtin_shufflevector(even_ab, even_cd, 0, 1, 4, 5);
    b = __builtin_shufflevector(odd_ab, odd_cd, 0, 1, 4, 5);
    c = __builtin_shufflevector(even_ab, even_cd, 2, 3, 6, 7);
    d = __builtin_shufflevector(odd_ab, odd_cd, 2, 3, 6, 7);
    for (Index row = 0; const Row* const source : {&a, &b, &c, &d})
      std::memcpy(static_cast<void*>(to + row++ * to_pitch), source, sizeof(Row));
    return;
  }
#endif
  for (Index row = 0; row < kSquareSide; ++row) {
    for (Index column = 0; column < kSquareSide; ++column)
      to[column * to_pitch + row] = from[row * from_pitch + column];
  }
}

}  // namespace refocal::cpu
