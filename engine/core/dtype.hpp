#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "engine/core/complex.hpp"
#include "engine/core/stored_types.hpp"

namespace refocal {

enum class Scalar : std::uint8_t {
  logical,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  float32,
  float64
};

/// An element's type. Complex elements are interleaved, real part first.
struct DType {
  Scalar scalar = Scalar::float32;
  bool complex = false;

  [[nodiscard]] Index bytes() const;
  [[nodiscard]] DType as_complex() const { return {scalar, true}; }
  /// NumPy's name, or "complex int16" and the like where NumPy has none.
  [[nodiscard]] std::string name() const;

  bool operator==(const DType&) const = default;
};

/// Calls `visitor` with a value of the C++ type that stores `scalar`.
template <class Visitor>
REFOCAL_HD void visit_scalar(Scalar scalar, const Visitor& visitor) {
  switch (scalar) {
    case Scalar::logical: return visitor(Logical{});
    case Scalar::int8: return visitor(std::int8_t{});
    case Scalar::uint8: return visitor(std::uint8_t{});
    case Scalar::int16: return visitor(std::int16_t{});
    case Scalar::uint16: return visitor(std::uint16_t{});
    case Scalar::int32: return visitor(std::int32_t{});
    case Scalar::uint32: return visitor(std::uint32_t{});
    case Scalar::int64: return visitor(std::int64_t{});
    case Scalar::uint64: return visitor(std::uint64_t{});
    case Scalar::float16: return visitor(Half{});
    case Scalar::float32: return visitor(float{});
    case Scalar::float64: return visitor(double{});
  }
}

/// Whether steps compute in this type.
constexpr bool is_working(Scalar scalar) { return scalar == Scalar::float32 || scalar == Scalar::float64; }

/// Calls `visitor` with a float or a double.
template <class Visitor>
decltype(auto) visit_precision(Scalar precision, const Visitor& visitor) {
  return precision == Scalar::float64 ? visitor(double{}) : visitor(float{});
}

/// Calls `visitor` with a Real or a Complex<Real>.
template <class Real, class Visitor>
decltype(auto) visit_complexity(bool complex, const Visitor& visitor) {
  return complex ? visitor(Complex<Real>{}) : visitor(Real{});
}

/// Calls `visitor` with a value of a working type.
template <class Visitor>
void visit_working(DType dtype, const Visitor& visitor) {
  visit_precision(dtype.scalar, [&]<class Real>(Real) { visit_complexity<Real>(dtype.complex, visitor); });
}

template <class T>
constexpr DType dtype_of() {
  static_assert(std::is_floating_point_v<RealOf<T>>);
  return {std::is_same_v<RealOf<T>, double> ? Scalar::float64 : Scalar::float32, kIsComplex<T>};
}

}  // namespace refocal
