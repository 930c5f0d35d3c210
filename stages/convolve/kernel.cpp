#include "stages/convolve/kernel.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/core/text.hpp"
#include "pipeline/options/options.hpp"
#include "stages/convolve/filter.hpp"

namespace refocal {
namespace {

constexpr std::size_t kMaxKernelAxes = 3;
constexpr std::size_t kImageAxes = 2;

const OptionTable& gaussian_keys() {
  static const OptionTable table{{.name = "gaussian", .kind = Option::Kind::signed_per_axis},
                                 {.name = "size", .kind = Option::Kind::per_axis}};
  return table;
}

const OptionTable& box_keys() {
  static const OptionTable table{{.name = "box", .kind = Option::Kind::per_axis}};
  return table;
}

const OptionTable& chirp_keys() {
  static const OptionTable table{
      {.name = "chirp"},
      {.name = "duration", .kind = Option::Kind::positive, .help = "in seconds", .required = true},
      {.name = "sample_rate", .kind = Option::Kind::positive, .help = "in hertz", .required = true},
  };
  return table;
}

HostArray with_unit_sum(std::vector<Number> taps) {
  const Number sum = std::accumulate(taps.begin(), taps.end(), Number{});
  for (Number& tap : taps) tap /= sum.real();
  return {.shape = {std::ssize(taps)}, .values = std::move(taps)};
}

std::size_t count_axes(const Value& table, std::optional<std::size_t> named) {
  const auto list = std::ranges::find(table.items, Value::Kind::list, &Value::kind);
  const std::size_t count = named.value_or(list == table.items.end() ? kImageAxes : list->items.size());
  if (count < 1 || count > kMaxKernelAxes) table.fail(text("a kernel has 1 to 3 axes, not {}", count));
  return count;
}

/// The input's length along one of a kernel's `count` axes, which are its last. Zero if it has too few.
Index extent_under(const Shape& extents, std::size_t axis, std::size_t count) {
  return extents.size() + axis < count ? 0 : extents[extents.size() + axis - count];
}

/// A few characters can ask for a kernel that dwarfs the data, and that every line of the data would have to pay for.
void refuse_dwarfing(const Value& value, Index taps, Index extent) {
  constexpr Index kMaxTapsOnAnyInput = Index{1} << 17;
  constexpr Index kMaxTapsPerSample = 8;
  if (const Index limit = std::max(kMaxTapsOnAnyInput, kMaxTapsPerSample * extent); taps > limit) {
    value.fail(
        text("this kernel has {} taps along an axis of {} samples, which is beyond the limit of {}; check its units",
             taps, extent, limit));
  }
}

HostArray gaussian_line(const Value& sigma, const Value* size, Index extent) {
  if (sigma.number < 0) sigma.refuse("a positive number or 0");
  // As in SciPy, the axis is then left as it is, whatever the size.
  if (sigma.number == 0) return with_unit_sum({1});
  const double reach = std::ceil(2 * sigma.number);
  if (size == nullptr && 2 * reach >= kMaxOptionElements) sigma.refuse(text("below {}", kMaxOptionElements / 4));
  const Index count = size != nullptr ? as_integer(*size, 1, kMaxOptionElements) : 2 * static_cast<Index>(reach) + 1;
  refuse_dwarfing(size != nullptr ? *size : sigma, count, extent);
  // Relative to the taps nearest the centre, which so cannot underflow however small sigma is.
  const double nearest = count % 2 == 0 ? 0.5 : 0;
  std::vector<Number> taps;
  for (Index i = 0; i < count; ++i) {
    const double offset = static_cast<double>(i) - static_cast<double>(count - 1) / 2;
    taps.emplace_back(std::exp(-(offset * offset - nearest * nearest) / sigma.number / sigma.number / 2));
  }
  return with_unit_sum(std::move(taps));
}

std::vector<HostArray> gaussian(const Value& value, std::optional<std::size_t> axes, const Shape& extents) {
  const Options options(value, gaussian_keys(), "a gaussian kernel");
  const std::size_t count = count_axes(value, axes);
  const std::vector<Value> sigmas = as_per_axis(options["gaussian"], count);
  const Value* const size = options.find("size");
  std::vector<HostArray> lines;
  for (std::size_t axis = 0; axis < count; ++axis) {
    lines.push_back(gaussian_line(sigmas[axis], size != nullptr ? &as_per_axis(*size, count)[axis] : nullptr,
                                  extent_under(extents, axis, count)));
  }
  return lines;
}

std::vector<HostArray> box(const Value& value, std::optional<std::size_t> axes, const Shape& extents) {
  const Options options(value, box_keys(), "a box kernel");
  const std::size_t count = count_axes(value, axes);
  std::vector<HostArray> lines;
  for (const Value& size : as_per_axis(options["box"], count)) {
    const Index taps = as_integer(size, 1, kMaxOptionElements);
    refuse_dwarfing(size, taps, extent_under(extents, lines.size(), count));
    lines.push_back(with_unit_sum(std::vector<Number>(taps, 1)));
  }
  return lines;
}

HostArray chirp(const Value& value, Index extent) {
  const Options options(value, chirp_keys(), "a chirp kernel");
  const std::vector<Value> band = as_items(options["chirp"]);
  if (band.size() != 2) options["chirp"].refuse("the first and the last frequency, [f0, f1]");
  const double duration = options["duration"].number;
  const double rate = options["sample_rate"].number;
  const double count = std::round(duration * rate);
  if (count < 1 || count > kMaxOptionElements) {
    value.fail(text("a chirp of {} s at {} Hz has {} taps, not 1 to {}", duration, rate, count, kMaxOptionElements));
  }
  refuse_dwarfing(value, static_cast<Index>(count), extent);
  const double first = as_finite(band[0]);
  const double sweep = (as_finite(band[1]) - first) / duration;
  HostArray line{.shape = {static_cast<Index>(count)}, .complex = true};
  for (Index i = 0; i < line.shape[0]; ++i) {
    const double time = static_cast<double>(i) / rate;
    line.values.push_back(std::polar(1.0, 2 * std::numbers::pi * (first + sweep * time / 2) * time));
  }
  return line;
}

/// MATLAB stores a vector as a matrix, so axes of length 1 give way to a shorter list of `axes`.
void drop_unit_axes(Shape& shape, std::size_t count) {
  while (shape.size() > count && std::ranges::count(shape, 1) > 0) shape.erase(std::ranges::find(shape, 1));
}

std::vector<HostArray> read_factors(const Value& value, std::optional<std::size_t> axes, const Shape& extents,
                                    ArrayLoader& loader) {
  if (value.find("gaussian") != nullptr) return gaussian(value, axes, extents);
  if (value.find("box") != nullptr) return box(value, axes, extents);
  if (value.find("chirp") != nullptr) return {chirp(value, extent_under(extents, 0, 1))};
  if (value.kind == Value::Kind::table && value.find("from") == nullptr) {
    std::vector<std::string> keys;
    for (const Value& entry : value.items) keys.push_back(entry.key);
    value.fail(text("a kernel in braces needs the key gaussian, box, chirp or from, but has {{ {} }}", join(keys)));
  }
  HostArray taps = as_array(value, loader);
  if (taps.shape.empty()) taps.shape = {1};
  if (taps.values.empty()) value.fail("kernel is empty");
  if (axes) drop_unit_axes(taps.shape, std::max<std::size_t>(*axes, 1));
  if (taps.shape.size() > kMaxKernelAxes) {
    value.fail(text("a kernel has 1 to 3 axes, not {}", value.origin.show(taps.shape)));
  }
  return {std::move(taps)};
}

std::vector<Number> outer_product(const std::vector<HostArray>& factors) {
  std::vector<Number> product{1};
  for (const HostArray& factor : factors) {
    std::vector<Number> longer;
    for (const Number slow : product) {
      for (const Number fast : factor.values) longer.push_back(slow * fast);
    }
    product = std::move(longer);
  }
  return product;
}

/// The lines through the largest tap. If any lines multiply to the kernel, these do.
std::vector<HostArray> lines_through_peak(const HostArray& taps) {
  const auto peak = std::ranges::max_element(taps.values, {}, [](Number tap) { return std::abs(tap); });
  const Shape position = position_of(peak - taps.values.begin(), taps.shape);
  const Shape strides = dense_strides(taps.shape);
  std::vector<HostArray> lines;
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    const Number divisor = axis == 0 || *peak == Number{} ? 1 : *peak;
    HostArray& line = lines.emplace_back(HostArray{.shape = {taps.shape[axis]}, .complex = taps.complex});
    for (Index i = 0; i < taps.shape[axis]; ++i)
      line.values.push_back(peak[(i - position[axis]) * strides[axis]] / divisor);
  }
  return lines;
}

}  // namespace

OptionTable kernel_keys() {
  OptionTable all;
  for (const OptionTable* keys : {&gaussian_keys(), &box_keys(), &chirp_keys(), &range_keys()}) {
    all.insert(all.end(), keys->begin(), keys->end());
  }
  return all;
}

Kernel::Kernel(const Value& value, std::optional<std::size_t> axes, const Shape& extents, ArrayLoader& loader)
    : Kernel(read_factors(value, axes, extents, loader)) {}

Kernel::Kernel(std::vector<HostArray> factors) : factors_(std::move(factors)) {
  for (const HostArray& factor : factors_) shape_.insert(shape_.end(), factor.shape.begin(), factor.shape.end());
}

std::vector<Kernel> Kernel::read_bank(const Value& value, std::optional<std::size_t> axes, ArrayLoader& loader) {
  if (value.kind == Value::Kind::table)
    value.fail("a bank needs its kernels as an array, with an axis that lists them");
  const HostArray bank = as_array(value, loader);
  if (bank.values.empty()) value.fail("kernel is empty");
  if (bank.shape.size() < 2) value.fail("a bank needs an axis that lists its kernels, and 1 to 3 more");
  Shape shape(bank.shape.begin() + 1, bank.shape.end());
  if (axes) drop_unit_axes(shape, std::max<std::size_t>(*axes, 1));
  if (shape.size() > kMaxKernelAxes) value.fail(text("a kernel has 1 to 3 axes, not {}", value.origin.show(shape)));
  std::vector<Kernel> kernels;
  const Index taps = element_count(shape);
  for (auto first = bank.values.begin(); first != bank.values.end(); first += taps)
    kernels.push_back(Kernel({HostArray{shape, {first, first + taps}, bank.complex}}));
  return kernels;
}

double Kernel::largest_tap() const {
  double largest = 1;
  for (const HostArray& factor : factors_) largest *= largest_magnitude(factor.values);
  return largest;
}

bool Kernel::can_be_whole() const {
  return std::accumulate(shape_.begin(), shape_.end(), 1.0, std::multiplies<double>()) <= kMaxOptionElements;
}

HostArray Kernel::whole() const { return {shape_, outer_product(factors_), is_complex()}; }

std::optional<std::vector<HostArray>> Kernel::lines(double tolerance) const {
  if (factors_.size() == shape_.size()) return factors_;
  const std::vector<Number>& taps = factors_.front().values;
  std::vector<HostArray> lines = lines_through_peak(factors_.front());
  const std::vector<Number> rebuilt = outer_product(lines);
  // The lines may use up a tenth of the error allowed. What a tap has beyond that counts against the floor.
  constexpr double kShare = 0.1;
  double norm = 0;
  double residual = 0;
  double excess = 0;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    const double magnitude = std::abs(taps[i]);
    const double difference = std::abs(taps[i] - rebuilt[i]);
    norm = std::hypot(norm, magnitude);
    residual = std::hypot(residual, difference);
    excess += std::max(difference - kShare * kErrorTolerance * magnitude, 0.0);
  }
  const bool near = residual <= tolerance * norm && excess <= kShare * kErrorFloor * largest_tap();
  return near ? std::optional(std::move(lines)) : std::nullopt;
}

}  // namespace refocal
