#include "pipeline/graph_builder.hpp"

#include <map>
#include <utility>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/graph/copy_step.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "ops/elementwise/convert.hpp"
#include "ops/layout/rearrange.hpp"
#include "pipeline/stage.hpp"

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

ArrayId GraphBuilder::add_main_input(const ArraySpec& spec) {
  REFOCAL_CHECK(graph.inputs.empty());
  if (is_precision_automatic_) precision = precision_for(spec.dtype.scalar);
  return current = graph.add_input(spec);
}

ArrayId GraphBuilder::add_side_input(std::shared_ptr<Source> source) {
  return graph.add_input(side_inputs.emplace_back(std::move(source))->spec());
}

ArrayId GraphBuilder::add_output(ArrayId array) {
  current = array;
  if (contains(graph.inputs, current)) {
    apply(keeps_integers() ? make_rearrange("copy", spec(), whole_slices(spec().shape))
                           : make_convert(spec(), {precision, spec().dtype.complex}));
    convert_without_rounding();
  }
  // NumPy and Octave have no complex integers, so a result has those only if a cast asks for them.
  if (contains(moved_integers_, current) && spec().dtype.complex) apply(make_exact_convert(spec()));
  if (contains(graph.outputs, current)) apply(make_copy("copy", spec()));
  return graph.outputs.emplace_back(current);
}

void GraphBuilder::start_from(const Variable& input) {
  current = input.array;
  axes = input.axes;
  if (is_precision_automatic_ && graph.arrays[graph.inputs.front()].dtype.scalar != Scalar::float64) {
    const Scalar chosen = precision_for(spec().dtype.scalar);
    if (std::exchange(precision, chosen) != chosen) is_precision_uniform_ = false;
  }
}

Variable GraphBuilder::lower(const StageType& type, const Options& options, const Variable& input,
                             ArrayLoader& loader) {
  start_from(input);
  type.lower(options, loader, *this);
  return with_axes(current, std::move(axes));
}

std::optional<Scalar> GraphBuilder::uniform_precision() const {
  return is_precision_uniform_ ? std::optional(precision) : std::nullopt;
}

void GraphBuilder::apply(std::shared_ptr<const Step> step, const std::vector<ArrayId>& more_inputs) {
  REFOCAL_CHECK(step->signature().outputs.size() == 1);
  std::vector<ArrayId> inputs = more_inputs;
  inputs.insert(inputs.begin(), current);
  current = graph.add(std::move(step), std::move(inputs)).front();
}

void GraphBuilder::convert(bool complex) { current = converted(current, {precision, complex || spec().dtype.complex}); }

void GraphBuilder::convert_without_rounding() {
  if (!keeps_integers()) return convert();
  moved_integers_.push_back(current);
  is_precision_uniform_ = false;
}

bool GraphBuilder::keeps_integers() const { return is_precision_automatic_ && is_64_bit_integer(spec().dtype.scalar); }

ArrayId GraphBuilder::add_constant(const ArraySpec& spec, std::vector<double> values) {
  REFOCAL_CHECK(spec.dtype.scalar == Scalar::float64 && spec.bytes() == std::ssize(values) * Index{sizeof(double)});
  const auto owner = std::make_shared<std::vector<double>>(std::move(values));
  return add_side_input(std::make_shared<MemorySource>(spec, owner->data(), MemoryKind::pageable, owner));
}

ArrayId GraphBuilder::converted(ArrayId array, DType dtype) {
  return graph.arrays[array].dtype == dtype ? array : graph.apply(make_convert(graph.arrays[array], dtype), array);
}

void GraphBuilder::add_reading(ReadingArray reading) {
  REFOCAL_CHECK(graph.arrays[reading.array].dtype == DType{Scalar::float64});
  readings.push_back(std::move(reading));
}

void GraphBuilder::set_spacing(std::size_t axis, std::string name, double spacing) {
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
  if (count > kMaxCoordinates || !std::isfinite(spacing * static_cast<double>(count))) return;
  for (Index i = 0; i < count; ++i) known.coordinates.push_back(static_cast<double>(i) * spacing);
}

Variable GraphBuilder::with_axes(ArrayId array, std::vector<Axis> known) const {
  const Shape& shape = graph.arrays[array].shape;
  REFOCAL_CHECK(known.size() <= shape.size());
  known.insert(known.begin(), shape.size() - known.size(), Axis{});
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 || std::ssize(known[axis].coordinates) != shape[axis]) known[axis] = {};
  }
  return {array, std::move(known)};
}

}  // namespace refocal
