#include "pipeline/graph_builder.hpp"

#include <utility>

#include "engine/core/error.hpp"
#include "engine/graph/copy_step.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "ops/elementwise/convert.hpp"
#include "ops/layout/rearrange.hpp"
#include "pipeline/endless_axis.hpp"

namespace refocal {
namespace {

Scalar precision_for(Scalar stored) { return fits_single(stored) ? Scalar::float32 : Scalar::float64; }

}  // namespace

ArrayId GraphBuilder::add_main_input(const ArraySpec& spec) {
  REFOCAL_CHECK(graph.inputs.empty());
  if (is_precision_automatic_) precision = precision_for(spec.dtype.scalar);
  return graph.add_input(spec);
}

ArrayId GraphBuilder::add_side_input(std::shared_ptr<Source> source) {
  return graph.add_input(side_inputs.emplace_back(std::move(source))->spec());
}

ArrayId GraphBuilder::add_output(ArrayId array) {
  if (contains(graph.inputs, array)) {
    const ArraySpec input = spec(array);
    auto step = keeps_integers(array) ? make_rearrange("copy", input, whole_slices(input.shape))
                                      : make_convert(input, {precision, input.dtype.complex});
    array = without_rounding(apply(std::move(step), {array}));
  }
  // NumPy and Octave have no complex integers, so a result has those only if a stage asks for them.
  if (contains(moved_integers_, array) && spec(array).dtype.complex)
    array = apply(make_exact_convert(spec(array)), {array});
  if (contains(graph.outputs, array)) array = apply(make_copy("copy", spec(array)), {array});
  return graph.outputs.emplace_back(array);
}

void GraphBuilder::choose_precision_for(ArrayId array) {
  if (is_precision_automatic_ && spec(graph.inputs.front()).dtype.scalar != Scalar::float64) {
    const Scalar chosen = precision_for(spec(array).dtype.scalar);
    if (std::exchange(precision, chosen) != chosen) is_precision_uniform_ = false;
  }
}

std::optional<Scalar> GraphBuilder::uniform_precision() const {
  return is_precision_uniform_ ? std::optional(precision) : std::nullopt;
}

ArrayId GraphBuilder::apply(std::shared_ptr<const Step> step, std::vector<ArrayId> inputs) {
  REFOCAL_CHECK(step->signature().outputs.size() == 1);
  return graph.add(std::move(step), std::move(inputs)).front();
}

ArrayId GraphBuilder::without_rounding(ArrayId array) {
  if (!keeps_integers(array)) return to_working(array);
  is_precision_uniform_ = false;
  return moved_integers_.emplace_back(array);
}

bool GraphBuilder::keeps_integers(ArrayId array) const {
  return is_precision_automatic_ && is_64_bit_integer(spec(array).dtype.scalar);
}

ArrayId GraphBuilder::add_constant(const ArraySpec& spec, std::vector<double> values) {
  const auto add = [&]<class Real>(std::vector<Real> numbers) {
    REFOCAL_CHECK(is_working(spec.dtype.scalar) && spec.bytes() == std::ssize(numbers) * Index{sizeof(Real)});
    const auto owner = std::make_shared<std::vector<Real>>(std::move(numbers));
    return add_side_input(std::make_shared<MemorySource>(spec, owner->data(), MemoryKind::pageable, owner));
  };
  return spec.dtype.scalar == Scalar::float64 ? add(std::move(values))
                                              : add(std::vector<float>(values.begin(), values.end()));
}

ArrayId GraphBuilder::converted(ArrayId array, DType dtype) {
  return graph.arrays[array].dtype == dtype ? array : graph.apply(make_convert(graph.arrays[array], dtype), array);
}

Variable GraphBuilder::with_axes(ArrayId array, std::vector<Axis> known) const {
  const Shape& shape = graph.arrays[array].shape;
  REFOCAL_CHECK(known.size() <= shape.size());
  known.insert(known.begin(), shape.size() - known.size(), Axis{});
  const std::optional<std::size_t> along_stream = endless_axis(array, *this);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis == along_stream && known[axis].coordinates.size() >= 2) {
      known[axis].coordinates.resize(2);
      known[axis].exact.clear();
    } else if (shape[axis] == 0 || std::ssize(known[axis].coordinates) != shape[axis]) {
      known[axis] = {};
    }
  }
  return {array, std::move(known)};
}

}  // namespace refocal
