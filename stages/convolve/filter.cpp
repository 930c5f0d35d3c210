#include "stages/convolve/filter.hpp"

#include "engine/core/text.hpp"

namespace refocal {

Index Filter::tap_bytes() const { return round_up(std::ssize(taps.values) * tap_type().bytes(), kBufferAlignment); }

ArraySpec Filter::result() const { return {windowing.signature({}, result_type()).extents(), result_type()}; }

Signature Filter::signature(std::string_view method) const {
  return windowing.signature(text("convolve {} ({})", format_shape(taps.shape), method), result_type());
}

FilterCall Filter::call(const Launch& launch, Windowing::Spare spare, const Buffer& uploaded) const {
  return {windowing.layout(launch, spare), windowing.input.dtype, taps.complex,
          launch.inputs[0].data,           uploaded.data(),       launch.outputs[0].data};
}

double largest_magnitude(const std::vector<Number>& numbers) {
  double largest = 0;
  for (const Number number : numbers) largest = std::max(largest, std::abs(number));
  return largest;
}

Buffer upload_as(DType dtype, const std::vector<Number>& numbers, Device& device) {
  return visit_precision(dtype.scalar, [&]<class Real>(Real) {
    std::vector<Real> parts;
    for (const Number number : numbers) {
      parts.push_back(static_cast<Real>(number.real()));
      if (dtype.complex) parts.push_back(static_cast<Real>(number.imag()));
    }
    return device.upload(parts);
  });
}

}  // namespace refocal
