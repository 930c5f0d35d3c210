#include "stages/convolve/filter.hpp"

#include "engine/core/text.hpp"

namespace refocal {

Index Filter::tap_bytes() const { return round_up(std::ssize(taps.values) * tap_type().bytes(), kBufferAlignment); }

ArraySpec Filter::result() const { return {windowing.signature({}, result_type()).extents(), result_type()}; }

Signature Filter::signature(std::string_view method) const {
  return windowing.signature(text("convolve {} ({})", format_shape(taps.shape), method), result_type());
}

FilterCall Filter::call(const Launch& launch, Windowing::Spare spare, const Buffer& uploaded) const {
  WindowedLayout layout = windowing.layout(launch, spare);
  // In a bank the output's block is several times as long as the domain along the first window, which spreads the
  // slower axes.
  const std::size_t first = windowing.windows.front().axis;
  const Index outputs = launch.domain[first].size;
  if (const Index spread = launch.outputs[0].region[first].size; spread != outputs) {
    const Index dense = element_count(shape_of(launch.domain), first, launch.domain.size());
    const auto widen = [&](Index& stride) { stride *= stride >= dense ? spread / outputs : 1; };
    for (WindowedAxis* const axis : {&layout.z, &layout.y, &layout.x}) widen(axis->output_stride);
    for (WindowedLayout::BatchAxis& axis : layout.batch_axes) widen(axis.stride.output);
  }
  return {layout, windowing.input.dtype, taps.complex, launch.inputs[0].data, uploaded.data(), launch.outputs[0].data};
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
