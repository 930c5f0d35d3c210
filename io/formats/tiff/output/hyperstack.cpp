#include "io/formats/tiff/output/hyperstack.hpp"

#include <algorithm>
#include <limits>

#include "engine/core/colour_axis.hpp"
#include "engine/core/error.hpp"
#include "engine/core/even_step.hpp"
#include "engine/core/text.hpp"

namespace refocal::tiff {
namespace {

constexpr std::string_view kHyperstackLetters = "TZCYXS";
constexpr std::string_view kOtherFormats = "or write HDF5 or Zarr";

void check_type(DType dtype) {
  using enum Scalar;
  if (dtype.complex) {
    throw InputError(text(R"x(a TIFF file for Fiji holds no complex numbers; add a map stage with "abs(x)" or )x"
                          R"x("angle(x)", {})x",
                          kOtherFormats));
  }
  if (std::ranges::count(std::array{int8, int64, uint64, float16, float64}, dtype.scalar) > 0) {
    throw InputError(text("a TIFF file for Fiji holds no {}; add a cast stage to {}, {}", dtype.name(),
                          dtype.scalar == int8 ? "int16" : "float32", kOtherFormats));
  }
}

/// T, Z or C if the axis's name or unit says that it is that. Otherwise it is 0.
char claimed_letter(const Axis& axis) {
  const std::string name = lower_case(axis.name);
  const std::string unit = in_si_units({.unit = axis.unit}).unit;
  if (name == "c" || name == "channel" || name == kColourAxis) return 'C';
  if (name == "t" || name == "time" || unit == "s") return 'T';
  return name == "z" || name == "depth" || name == "distance" ? 'Z' : 0;
}

/// The letters for the axes outside a plane, which have these numbers. `in_plane` is the number of the plane's axes.
std::string outer_letters(const std::vector<Axis>& axes, const std::vector<std::size_t>& outer, Index in_plane) {
  std::string claims;
  for (const std::size_t axis : outer) {
    const char letter = claimed_letter(axes[axis]);
    claims += claims.find(letter) == std::string::npos ? letter : '\0';
  }
  // To ImageJ a plain stack has slices.
  for (const std::string_view letters : {"", "Z", "T", "C", "TZ", "ZC", "TC", "TZC"}) {
    if (std::ranges::equal(claims, letters, [](char claim, char letter) { return claim == 0 || claim == letter; }))
      return std::string(letters);
  }
  for (const char letter : {'T', 'Z', 'C'}) {
    if (const std::size_t free = claims.find('\0');
        free != std::string::npos && claims.find(letter) == std::string::npos)
      claims[free] = letter;
  }
  Shape order;
  for (const char letter : {'T', 'Z', 'C'}) {
    if (const std::size_t at = claims.find(letter); at != std::string::npos)
      order.push_back(static_cast<Index>(outer[at]) - std::ssize(axes));
  }
  for (Index axis = -in_plane; axis < 0; ++axis) order.push_back(axis);
  throw InputError(
      text("Fiji takes the axes before y and x for time, z and channel, in that order; add a transpose "
           "stage with order = {}, {}",
           format_position(order), kOtherFormats));
}

/// The letters of the last axes, which make a plane.
std::string plane_letters(const ArraySpec& spec, const std::vector<Axis>& axes) {
  const std::size_t rank = spec.rank();
  if (rank < 3 || axes.back().name != kColourAxis || spec.shape.back() == 1)
    return std::string("YX").substr(2 - std::min<std::size_t>(rank, 2));
  const bool is_rgb = spec.shape.back() == 3 || spec.shape.back() == 4;
  if (is_rgb && spec.dtype.scalar == Scalar::uint8) return "YXS";
  throw InputError(
      text("a TIFF file for Fiji has its colours last only if they are RGB in uint8; add {}a transpose "
           "stage with order = [-3, -2], which makes them channels",
           is_rgb ? "a cast stage to uint8, or " : ""));
}

Spacing even_spacing(const Axis& axis) {
  const std::optional<double> step = even_step(axis);
  if (!step || axis.unit.empty()) return {};
  // ImageJ's coordinates only rise.
  return in_si_units({std::abs(*step), axis.unit, *step > 0 ? axis.coordinates.front() : 0});
}

}  // namespace

Hyperstack Hyperstack::of(const OutputArray& output) {
  const Shape& shape = output.spec.shape;
  check_type(output.spec.dtype);
  if (output.spec.elements() == 0)
    throw InputError(text("a TIFF file cannot be empty, as {} is; write HDF5", format_shape(shape)));
  std::vector<Axis> axes = output.axes;
  axes.resize(shape.size());
  const std::string in_plane = plane_letters(output.spec, axes);
  Hyperstack stack{.letters = std::string(shape.size() - in_plane.size(), 'Q') + in_plane};

  std::vector<std::size_t> outer;
  for (std::size_t axis = 0; axis < shape.size() - in_plane.size(); ++axis) {
    if (shape[axis] > 1) outer.push_back(axis);
  }
  if (outer.size() > 3) {
    throw InputError(
        text("a TIFF file for Fiji has at most 3 axes before y and x, and {} has {}; add a reshape stage "
             "that joins some, {}",
             format_shape(shape), outer.size(), kOtherFormats));
  }
  for (std::size_t i = 0; const char letter : outer_letters(axes, outer, std::ssize(in_plane)))
    stack.letters[outer[i++]] = letter;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (const std::size_t at = kHyperstackLetters.find(stack.letters[axis]); at != std::string_view::npos)
      stack.dimensions.at(at) = {shape[axis], axes[axis].name, even_spacing(axes[axis])};
  }
  constexpr Index kMaxLength = std::numeric_limits<std::int32_t>::max();
  if (std::max({stack.planes(), stack.along('Y').length, stack.along('X').length}) > kMaxLength) {
    throw InputError(
        text("a TIFF file for Fiji has at most {} planes, rows or columns, and {} has more; add a reshape "
             "stage, {}",
             kMaxLength, format_shape(shape), kOtherFormats));
  }
  return stack;
}

const Dimension& Hyperstack::along(char letter) const { return dimensions.at(kHyperstackLetters.find(letter)); }

}  // namespace refocal::tiff
