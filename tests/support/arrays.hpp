#pragma once

#include <random>
#include <vector>

#include "engine/runtime/read_numbers.hpp"

namespace refocal::test {

inline constexpr DType kFloat32{Scalar::float32};
inline constexpr DType kFloat64{Scalar::float64};
inline constexpr DType kComplex64{Scalar::float32, true};
inline constexpr DType kComplex128{Scalar::float64, true};
inline constexpr std::array kWorkingTypes{kFloat32, kComplex64, kFloat64, kComplex128};

/// Seeded choices.
class Random {
 public:
  explicit Random(Index seed) : engine_(seed) {}

  /// Both ends included.
  Index between(Index least, Index most) { return std::uniform_int_distribution<Index>(least, most)(engine_); }
  bool coin() { return between(0, 1) == 1; }
  double normal() { return std::normal_distribution<double>()(engine_); }

  template <class Range>
  auto pick(const Range& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }

  /// The numbers 0 to count - 1.
  std::vector<std::size_t> permutation(std::size_t count);

 private:
  std::mt19937_64 engine_;
};

/// An array of any type, with its values at full precision.
struct Array {
  ArraySpec spec;
  std::vector<Number> values;

  /// Normally distributed, and exact in the type, which must be a working one.
  static Array random(const ArraySpec& spec, Random& random);
  static Array read(Source& source);
  static Array from_bytes(const ArraySpec& spec, const void* data);

  [[nodiscard]] Number& at(const Shape& position);
  /// As the type stores it.
  [[nodiscard]] std::vector<std::byte> bytes() const;
};

std::vector<double> evenly(double first, double step, Index count);

/// Relative L2. Infinite if the shapes differ, or if the two are not finite in the same places.
double relative_error(const Array& result, const Array& expected);

/// The error that a result of this type may have.
double tolerance(DType dtype);

/// Calls `visit` with each position, in storage order.
void for_each_position(const Region& region, const std::function<void(const Shape&)>& visit);

}  // namespace refocal::test
