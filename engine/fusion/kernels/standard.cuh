#pragma once

// NVRTC has no standard library, and users have no toolkit whose headers it could read. This is what the headers that
// go into generated kernels use of one. It also compiles in far less time.

namespace std {

using size_t = decltype(sizeof(int));
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;

using ::abs, ::atan2, ::cos, ::cosh, ::exp, ::floor, ::hypot, ::log, ::log10, ::pow, ::rint, ::round, ::sin, ::sinh;
using ::ceil, ::fmod, ::tan, ::tanh;
using ::isfinite, ::isinf, ::isnan, ::memcpy, ::signbit, ::sqrt;

template <class A, class B>
inline constexpr bool is_same_v = false;
template <class A>
inline constexpr bool is_same_v<A, A> = true;

template <class T>
inline constexpr bool is_integral_v = requires(T value) { value <<= 1; };

template <bool kIsFirst, class First, class Second>
struct conditional {
  using type = First;
};

template <class First, class Second>
struct conditional<false, First, Second> {
  using type = Second;
};

template <bool kIsFirst, class First, class Second>
using conditional_t = typename conditional<kIsFirst, First, Second>::type;

template <class T>
constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
constexpr T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}

template <class A, class B>
constexpr bool cmp_less(A a, B b) {
  return (a < 1 && a != 0) != (b < 1 && b != 0) ? a < 1 && a != 0 : static_cast<uint64_t>(a) < static_cast<uint64_t>(b);
}

template <class A, class B>
constexpr bool cmp_greater(A a, B b) {
  return cmp_less(b, a);
}

template <class T, size_t kSize>
struct array {
  T elements[kSize];

  constexpr T& operator[](size_t i) { return elements[i]; }
  constexpr const T& operator[](size_t i) const { return elements[i]; }
  constexpr const T* begin() const { return elements; }
  constexpr const T* end() const { return elements + kSize; }
};

/// `min` and `max` are for integers, and the constants for float and double.
template <class T>
struct numeric_limits {
  static constexpr int digits = sizeof(T) == 4 ? 24 : 53;
  static constexpr int max_exponent = sizeof(T) == 4 ? 128 : 1024;

  static constexpr T max() { return static_cast<T>(~0ULL >> (64 - 8 * sizeof(T) + (static_cast<T>(-1) < 1 ? 1 : 0))); }
  static constexpr T min() { return static_cast<T>(~max()); }
};

namespace numbers {
inline constexpr double pi = 3.141592653589793;
}

}  // namespace std
