#include "engine/runtime/read_numbers.hpp"

namespace refocal {

std::vector<Number> read_numbers(Source& source, const Region& region) {
  CallingThread thread;
  return read_numbers(source, region, thread);
}

std::vector<Number> read_numbers(Source& source, const Region& region, Executor& executor) {
  const ArraySpec part{shape_of(region), source.spec().dtype};
  std::vector<Number> numbers(part.elements());
  if (numbers.empty()) return numbers;
  std::vector<std::byte> stored(part.bytes());
  source.read(region, {stored.data(), region}, executor);
  visit_scalar(part.dtype.scalar, [&]<class T>(T) {
    const auto* next = reinterpret_cast<const T*>(stored.data());
    for (Number& number : numbers) {
      number.real(static_cast<double>(*next++));
      if (part.dtype.complex) number.imag(static_cast<double>(*next++));
    }
  });
  return numbers;
}

}  // namespace refocal
