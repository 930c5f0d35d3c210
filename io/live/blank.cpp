#include "io/live/blank.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace refocal {
namespace {

template <class Real>
bool starts_with_nan(ConstBytes element) {
  Real value = 0;
  std::memcpy(&value, element.data(), sizeof value);
  return std::isnan(value);
}

/// How many bytes at the end are zero. Most blank space is, and there may be a lot of it.
Index zero_tail(ConstBytes bytes) {
  static constexpr std::array<std::byte, 256> kZeros{};
  std::size_t end = bytes.size();
  while (end >= kZeros.size() && std::memcmp(bytes.data() + end - kZeros.size(), kZeros.data(), kZeros.size()) == 0)
    end -= kZeros.size();
  while (end > 0 && bytes[end - 1] == std::byte{}) --end;
  return static_cast<Index>(bytes.size() - end);
}

}  // namespace

Index blank_tail(ConstBytes values, DType dtype, ConstBytes fill) {
  const Index size = dtype.bytes();
  const auto is_blank = [&](ConstBytes element) {
    return zero_tail(element) == size || std::ranges::equal(element, fill) ||
           (dtype.scalar == Scalar::float32 && starts_with_nan<float>(element)) ||
           (dtype.scalar == Scalar::float64 && starts_with_nan<double>(element));
  };
  const Index count = std::ssize(values) / size;
  Index tail = zero_tail(values) / size;
  while (tail < count && is_blank(values.subspan((count - 1 - tail) * size, size))) ++tail;
  return tail;
}

}  // namespace refocal
