#include "tests/support/reference.hpp"

#include <algorithm>
#include <numbers>
#include <optional>

namespace refocal::test::reference {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

/// Walks back into the array one reflection or period at a time.
std::optional<Index> inside(Index index, Index extent, const std::string& boundary) {
  while (index < 0 || index >= extent) {
    if (boundary == "zero" || extent == 0) return std::nullopt;
    if (boundary == "replicate" || extent == 1) return std::clamp<Index>(index, 0, extent - 1);
    if (boundary == "circular") index += index < 0 ? extent : -extent;
    if (boundary == "symmetric") index = index < 0 ? -1 - index : 2 * extent - 1 - index;
    if (boundary == "reflect") index = index < 0 ? -index : 2 * extent - 2 - index;
  }
  return index;
}

/// Element i of the result is element first + i of the input, along one axis.
Array window(const Array& input, std::size_t axis, Index first, Index size, const std::string& boundary) {
  Array result{input.spec};
  result.spec.shape[axis] = size;
  const Shape& shape = input.spec.shape;
  const Index inner = element_count(shape, axis + 1, shape.size());
  for (Index outer = 0; outer < element_count(shape, 0, axis); ++outer) {
    for (Index i = 0; i < size; ++i) {
      const std::optional<Index> source = inside(first + i, shape[axis], boundary);
      for (Index k = 0; k < inner; ++k) {
        result.values.push_back(source ? input.values[(outer * shape[axis] + *source) * inner + k] : 0);
      }
    }
  }
  return result;
}

bool is_smooth(Index size) {
  for (const Index prime : {2, 3, 5, 7}) {
    while (size % prime == 0) size /= prime;
  }
  return size == 1;
}

double wavenumber(Index bin, Index size, double spacing) {
  return kTurn * static_cast<double>(std::min(bin, size - bin)) / (static_cast<double>(size) * spacing);
}

}  // namespace

Array convolve(const Array& input, Convolution options) {
  Array& kernel = options.kernel;
  for (std::size_t i = options.axes.size(); i < kernel.spec.rank(); ++i) {
    options.axes.push_back(input.spec.rank() - kernel.spec.rank() + i);
  }
  if (options.correlate) {
    std::ranges::reverse(kernel.values);
    for (Number& tap : kernel.values) tap = std::conj(tap);
  }
  Array padded = input;
  Array result{{input.spec.shape, {input.spec.dtype.scalar, input.spec.dtype.complex || kernel.spec.dtype.complex}}};
  for (std::size_t i = 0; i < options.axes.size(); ++i) {
    const Index taps = kernel.spec.shape[i];
    Index& size = result.spec.shape[options.axes[i]];
    Index start_in_full = taps / 2;
    if (options.shape != "same") {
      start_in_full = options.shape == "full" ? 0 : taps - 1;
      size = std::max<Index>(size + taps - 1 - 2 * start_in_full, 0);
    }
    padded = window(padded, options.axes[i], start_in_full - (taps - 1), size + taps - 1, options.boundary);
  }
  const Shape strides = dense_strides(padded.spec.shape);
  std::vector<Index> reach;
  for_each_position(whole(kernel.spec.shape), [&](const Shape& tap) {
    Index offset = 0;
    for (std::size_t i = 0; i < tap.size(); ++i)
      offset += (kernel.spec.shape[i] - 1 - tap[i]) * strides[options.axes[i]];
    reach.push_back(offset);
  });
  for_each_position(whole(result.spec.shape), [&](const Shape& position) {
    Index corner = 0;
    for (std::size_t axis = 0; axis < position.size(); ++axis) corner += position[axis] * strides[axis];
    Number sum = 0;
    for (std::size_t tap = 0; tap < reach.size(); ++tap) sum += kernel.values[tap] * padded.values[corner + reach[tap]];
    result.values.push_back(sum);
  });
  return result;
}

Array fourier(Array input, std::size_t axis, int sign) {
  const Shape& shape = input.spec.shape;
  const Index size = shape[axis];
  const Index inner = element_count(shape, axis + 1, shape.size());
  std::vector<Number> roots(size);
  for (Index i = 0; i < size; ++i)
    roots[i] = std::polar(1.0, sign * kTurn * static_cast<double>(i) / static_cast<double>(size));
  const std::vector<Number> samples = input.values;
  for (Index at = 0; at < std::ssize(samples); ++at) {
    const Index bin = at / inner % size;
    Number sum = 0;
    for (Index i = 0; i < size; ++i) sum += samples[at + (i - bin) * inner] * roots[i * bin % size];
    input.values[at] = sum;
  }
  input.spec.dtype.complex = true;
  return input;
}

Array focus(const Array& input, const AngularSpectrum& options) {
  const std::size_t y = input.spec.rank() - 2;
  const Shape frame{input.spec.shape[y], input.spec.shape[y + 1]};
  Shape size = frame;
  Array spectrum = input;
  for (std::size_t i = 0; i < 2; ++i) {
    if (options.pad != "none") {
      for (size[i] *= 2; !is_smooth(size[i]);) ++size[i];
    }
    spectrum = fourier(window(spectrum, y + i, -((size[i] - frame[i]) / 2), size[i], options.pad), y + i, -1);
  }
  const double k = kTurn * options.index / options.wavelength;
  const Index bins = size[0] * size[1];
  Array result{spectrum.spec};
  if (options.stack) result.spec.shape.insert(result.spec.shape.end() - 2, std::ssize(options.distances));
  for (Index first = 0; first < std::ssize(spectrum.values); first += bins) {
    for (const double distance : options.distances) {
      for (Index bin = 0; bin < bins; ++bin) {
        const double q = std::pow(wavenumber(bin / size[1], size[0], options.dy), 2) +
                         std::pow(wavenumber(bin % size[1], size[1], options.dx), 2);
        const Number gain = q >= (1 - 1e-9) * k * k ? 0 : std::polar(1.0, -distance * q / (std::sqrt(k * k - q) + k));
        result.values.push_back(spectrum.values[first + bin] * gain / static_cast<double>(bins));
      }
    }
  }
  for (std::size_t i = 0; i < 2; ++i) {
    const std::size_t axis = result.spec.rank() - 2 + i;
    result = window(fourier(result, axis, 1), axis, (size[i] - frame[i]) / 2, frame[i], "zero");
  }
  return result;
}

}  // namespace refocal::test::reference
