#include "tests/support/arrays.hpp"

#include <algorithm>
#include <numeric>

#include "engine/core/error.hpp"
#include "engine/runtime/memory_endpoint.hpp"

namespace refocal::test {

std::vector<std::size_t> Random::permutation(std::size_t count) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), engine_);
  return order;
}

Array Array::random(const ArraySpec& spec, Random& random) {
  Array array{spec, std::vector<Number>(spec.elements())};
  const auto draw = [&] {
    return spec.dtype.scalar == Scalar::float64 ? random.normal() : static_cast<float>(random.normal());
  };
  for (Number& value : array.values) value = {draw(), spec.dtype.complex ? draw() : 0};
  return array;
}

Array Array::read(Source& source) { return {source.spec(), read_numbers(source, whole(source.spec().shape))}; }

Array Array::from_bytes(const ArraySpec& spec, const void* data) {
  MemorySource source(spec, data);
  return read(source);
}

Number& Array::at(const Shape& position) {
  const Shape strides = dense_strides(spec.shape);
  return values.at(std::inner_product(position.begin(), position.end(), strides.begin(), Index{0}));
}

std::vector<std::byte> Array::bytes() const {
  REFOCAL_CHECK(std::ssize(values) == spec.elements());
  std::vector<std::byte> stored(spec.bytes());
  visit_scalar(spec.dtype.scalar, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      auto* next = reinterpret_cast<T*>(stored.data());
      for (const Number value : values) {
        *next++ = static_cast<T>(value.real());
        if (spec.dtype.complex) *next++ = static_cast<T>(value.imag());
      }
    } else {
      fail_check("an arithmetic type", __FILE__, __LINE__);
    }
  });
  return stored;
}

std::vector<double> evenly(double first, double step, Index count) {
  std::vector<double> values;
  for (Index i = 0; i < count; ++i) values.push_back(first + step * static_cast<double>(i));
  return values;
}

double relative_error(const Array& result, const Array& expected) {
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  if (result.spec.shape != expected.spec.shape) return kWrong;
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    if (is_finite(result.values[i]) != is_finite(expected.values[i])) return kWrong;
    if (!is_finite(expected.values[i])) continue;
    error += std::norm(result.values[i] - expected.values[i]);
    norm += std::norm(expected.values[i]);
  }
  return error == 0 ? 0 : std::sqrt(error / norm);
}

double tolerance(DType dtype) { return dtype.scalar == Scalar::float64 ? 1e-12 : 1e-5; }

void for_each_position(const Region& region, const std::function<void(const Shape&)>& visit) {
  if (is_empty(region)) return;
  Shape position;
  for (const Interval& interval : region) position.push_back(interval.begin);
  for (bool more = true; more;) {
    visit(position);
    more = false;
    for (std::size_t axis = region.size(); !more && axis-- > 0;) {
      more = ++position[axis] < region[axis].end();
      if (!more) position[axis] = region[axis].begin;
    }
  }
}

}  // namespace refocal::test
