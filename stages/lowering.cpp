#include "stages/lowering.hpp"

#include <map>
#include <utility>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "stages/common/convert.hpp"
#include "stages/common/rearrange.hpp"

namespace refocal {
namespace {

std::optional<double> metres_in(const std::string& unit) {
  // The micro sign and the Greek mu both occur.
  static const std::map<std::string, double> kUnits{{"m", 1},     {"cm", 1e-2},      {"mm", 1e-3},
                                                    {"um", 1e-6}, {"\u00b5m", 1e-6}, {"\u03bcm", 1e-6}};
  const auto found = kUnits.find(unit);
  return found == kUnits.end() ? std::nullopt : std::optional(found->second);
}

Scalar precision_for(Scalar stored) { return fits_single(stored) ? Scalar::float32 : Scalar::float64; }

}  // namespace

Lowering Lowering::start(const ArraySpec& input, std::optional<Scalar> precision, std::vector<Axis> axes) {
  Lowering lowering{.precision = precision.value_or(precision_for(input.dtype.scalar)),
                    .is_precision_automatic = !precision,
                    .axes = std::move(axes)};
  lowering.current = lowering.graph.add_input(input);
  lowering.conform_axes();
  return lowering;
}

void Lowering::choose_precision() {
  if (!is_precision_automatic || graph.arrays[graph.inputs.front()].dtype.scalar == Scalar::float64) return;
  const Scalar chosen = precision_for(spec().dtype.scalar);
  if (std::exchange(precision, chosen) != chosen) is_precision_uniform = false;
}

void Lowering::finish() {
  if (graph.nodes.empty()) {
    apply(keeps_integers() ? make_rearrange("copy", spec(), whole_slices(spec().shape))
                           : make_convert(spec(), {precision, spec().dtype.complex}));
    convert_without_rounding();
  }
  // NumPy and Octave have no complex integers, so a result has those only if a cast asks for them.
  if (moved_integers == current && spec().dtype.complex) apply(make_exact_convert(spec()));
  graph.outputs = {current};
  for (const FurtherResult& result : further_results) graph.outputs.push_back(result.array);
}

std::optional<Scalar> Lowering::uniform_precision() const {
  return is_precision_uniform ? std::optional(precision) : std::nullopt;
}

void Lowering::apply(std::shared_ptr<const Step> step, const std::vector<ArrayId>& more_inputs) {
  REFOCAL_CHECK(step->signature().outputs.size() == 1);
  std::vector<ArrayId> inputs = more_inputs;
  inputs.insert(inputs.begin(), current);
  current = graph.add(std::move(step), std::move(inputs)).front();
}

void Lowering::convert(bool complex) { current = converted(current, {precision, complex || spec().dtype.complex}); }

void Lowering::convert_without_rounding() {
  if (!keeps_integers()) return convert();
  moved_integers = current;
  is_precision_uniform = false;
}

bool Lowering::keeps_integers() const { return is_precision_automatic && is_64_bit_integer(spec().dtype.scalar); }

ArrayId Lowering::add_constant(const ArraySpec& spec, std::vector<double> values) {
  REFOCAL_CHECK(spec.dtype.scalar == Scalar::float64 && spec.bytes() == std::ssize(values) * Index{sizeof(double)});
  const auto owner = std::make_shared<std::vector<double>>(std::move(values));
  side_inputs.push_back(std::make_shared<MemorySource>(spec, owner->data(), MemoryKind::pageable, owner));
  return graph.add_input(spec);
}

ArrayId Lowering::converted(ArrayId array, DType dtype) {
  return graph.arrays[array].dtype == dtype ? array : graph.apply(make_convert(graph.arrays[array], dtype), array);
}

void Lowering::add_further_result(const std::string& name, std::string unit, ArrayId array) {
  REFOCAL_CHECK(graph.arrays[array].dtype == DType{Scalar::float64});
  std::string free = name;
  for (int number = 2; std::ranges::count(further_results, free, &FurtherResult::name) > 0; ++number) {
    free = text("{}_{}", name, number);
  }
  further_results.push_back({std::move(free), std::move(unit), array});
}

void Lowering::set_spacing(std::size_t axis, std::string name, double spacing) {
  const Index count = spec().shape[axis];
  Axis& known = axes.at(axis);
  if (const std::optional<double> unit = metres_in(known.unit);
      unit && count > 0 && std::ssize(known.coordinates) == count) {
    for (double& coordinate : known.coordinates) coordinate *= *unit;
    known.unit = 'm';
    const double span = std::abs(known.coordinates.back() - known.coordinates.front());
    if (std::abs(span - spacing * static_cast<double>(count - 1)) < spacing / 2) return;
    warnings.push_back(text("spacing is {:g} along {}, but the input's coordinates there are {:g} m apart", spacing,
                            name, span / static_cast<double>(count - 1)));
  }
  known = {std::move(name), "m"};
  if (count > kMostCoordinates || !std::isfinite(spacing * static_cast<double>(count))) return;
  for (Index i = 0; i < count; ++i) known.coordinates.push_back(static_cast<double>(i) * spacing);
}

void Lowering::conform_axes() {
  const Shape shape = spec().shape;
  REFOCAL_CHECK(axes.size() <= shape.size());
  axes.insert(axes.begin(), shape.size() - axes.size(), Axis{});
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 || std::ssize(axes[axis].coordinates) != shape[axis]) axes[axis] = {};
  }
}

std::vector<Source*> Lowering::sources(Source& input) const {
  std::vector<Source*> all{&input};
  for (const auto& source : side_inputs) all.push_back(source.get());
  return all;
}

}  // namespace refocal
