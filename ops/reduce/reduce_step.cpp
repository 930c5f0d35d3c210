#include "ops/reduce/reduce_step.hpp"

#include "ops/axis_lists.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "ops/stateless_step.hpp"

namespace refocal {
namespace {

StridedIndex index_along(const Shape& tile, const std::vector<std::size_t>& axes) {
  Shape box(tile.size(), 1);
  for (const std::size_t axis : axes) box[axis] = tile[axis];
  return {box, dense_strides(tile)};
}

class Reduce final : public StatelessStep {
 public:
  Reduce(Signature signature, double divisor) : StatelessStep(std::move(signature)), divisor_(divisor) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return ReductionLayout::scratch_bytes<Complex<double>>(element_count(tile));
  }

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    const StepOutput& output = signature().outputs[0];
    const Grouping grouping(shape_of(launch.domain), output.axes);
    const auto run = [&](const auto& reduction) {
      run_reduction(stream, grouping.layout(), reduction, launch.scratch);
    };
    if (output.accumulation == Accumulation::sum) {
      return visit_working(output.dtype, [&]<class T>(T) {
        run(SumReduction<T>{grouping.of<T>(launch.inputs[0]), divisor_, launch.outputs[0].as<T>()});
      });
    }
    const bool is_max = output.accumulation == Accumulation::max;
    visit_ordered(output.dtype.scalar, [&]<class T>(T) {
      run(ExtremeReduction<T>{grouping.of<T>(launch.inputs[0]), is_max, launch.outputs[0].as<T>()});
    });
  }

  double divisor_;
};

}  // namespace

std::shared_ptr<const Step> make_reduction(std::string name, ReduceOp reduction, const ArraySpec& input,
                                           const std::vector<std::size_t>& axes) {
  Accumulation accumulation = reduction == ReduceOp::max ? Accumulation::max : Accumulation::sum;
  if (reduction == ReduceOp::min) accumulation = Accumulation::min;
  const Index divisor =
      reduction == ReduceOp::mean ? std::max<Index>(element_count(extents_of(input.shape, axes)), 1) : 1;
  return std::make_shared<Reduce>(reduction_signature(std::move(name), input, axes, accumulation),
                                  static_cast<double>(divisor));
}

Signature reduction_signature(std::string name, const ArraySpec& input, const std::vector<std::size_t>& axes,
                              Accumulation accumulation) {
  Signature signature = Signature::elementwise(std::move(name), input.shape, input.dtype);
  signature.outputs[0] = {input.dtype, other_axes(axes, input.rank()), accumulation};
  // Each chunk's result is copied and joined on the host, which should be little beside the chunk itself.
  constexpr Index kMinMembers = 16;
  Index members = 1;
  for (std::size_t axis = input.rank(); axis-- > 0;) {
    if (std::ranges::count(axes, axis) == 0 || input.shape[axis] == 0) continue;
    signature.domain[axis].worthwhile = ceil_div(kMinMembers, members);
    members *= input.shape[axis];
  }
  signature.position_free = true;
  return signature;
}

std::vector<std::size_t> other_axes(const std::vector<std::size_t>& axes, std::size_t rank) {
  std::vector<std::size_t> others;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (std::ranges::count(axes, axis) == 0) others.push_back(axis);
  }
  return others;
}

Grouping::Grouping(const Shape& tile, const std::vector<std::size_t>& kept_axes)
    : groups(index_along(tile, kept_axes)), members(index_along(tile, other_axes(kept_axes, tile.size()))) {}

}  // namespace refocal
