#include "io/formats/tiff/unpack.hpp"

#include <cmath>
#include <limits>

namespace refocal::tiff {
namespace {

/// Photoshop's float has a sign, 7 bits of exponent and 16 of fraction.
float from_float24(std::uint32_t bits) {
  constexpr int kBias = 63;
  constexpr int kSpecial = 127;
  const auto exponent = static_cast<int>(bits >> 16U & 0x7FU);
  const float fraction = static_cast<float>(bits & 0xFFFFU) * 0x1p-16F;
  float value = exponent == 0 ? std::ldexp(fraction, 1 - kBias) : std::ldexp(1 + fraction, exponent - kBias);
  if (exponent == kSpecial)
    value = fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
  return bits >> 23U != 0 ? -value : value;
}

template <class T>
T from_bits(std::uint32_t value, unsigned bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return from_float24(value);
  } else if constexpr (std::is_signed_v<T>) {
    const std::int64_t sign = std::int64_t{1} << (bits - 1);
    return static_cast<T>((value ^ sign) - sign);
  } else {
    return static_cast<T>(value);
  }
}

/// Samples follow each other from the highest bit of the first byte.
template <class T>
void unpack_row(const std::byte* from, unsigned bits, bool is_swapped, std::span<T> samples) {
  const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
  std::uint64_t window = 0;
  unsigned held = 0;
  for (T& sample : samples) {
    for (; held < bits; held += 8) window = window << 8U | std::to_integer<std::uint64_t>(*from++);
    held -= bits;
    const auto value = static_cast<std::uint32_t>(window >> held & mask);
    sample = from_bits<T>(is_swapped ? value >> 16U | (value & 0xFF00U) | (value & 0xFFU) << 16U : value, bits);
  }
}

}  // namespace

void unpack_rows(const PageFormat& format, std::endian order, ConstBytes rows, std::byte* to) {
  const Index count = format.block[kColumns] * format.block[kSamples];
  const bool is_swapped = format.bits == 24 && order == std::endian::little;
  const Scalar scalar = format.spec.dtype.scalar;
  visit_scalar(scalar == Scalar::logical ? Scalar::uint8 : scalar, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 4) {
      for (Index row = 0; row < std::ssize(rows) / format.row_bytes(); ++row) {
        unpack_row(rows.data() + row * format.row_bytes(), static_cast<unsigned>(format.bits), is_swapped,
                   std::span(reinterpret_cast<T*>(to) + row * count, count));
      }
    }
  });
}

}  // namespace refocal::tiff
