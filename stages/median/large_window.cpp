#include "stages/median/large_window.hpp"

#include "ops/for_each_row.hpp"
#include "ops/layout/padding.hpp"
#include "ops/stateless_step.hpp"
#include "stages/median/bisection.hpp"
#include "stages/median/sliding_cpu.hpp"

namespace refocal::median {
namespace {

class LargeMedian final : public StatelessStep {
 public:
  LargeMedian(Signature signature, Shape sides, double threshold)
      : StatelessStep(std::move(signature)), sides_(std::move(sides)), threshold_(threshold) {}

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    const Shape outputs = shape_of(launch.domain);
    const Shape strides = dense_strides(shape_of(launch.inputs[0].region));
    Index centre = 0;
    for (std::size_t axis = 0; axis < sides_.size(); ++axis) centre += sides_[axis] / 2 * strides[axis];
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      const Real* const from = launch.inputs[0].as<Real>();
      Real* const to = launch.outputs[0].as<Real>();
      const auto threshold = static_cast<Real>(threshold_);
      if constexpr (kBuiltWithCuda) {
        if (stream.backend() == Backend::cuda) {
          const LargeMedianKernel<Real> kernel{{outputs, strides}, {sides_, strides}, centre, from, to, threshold};
          return cuda::for_each_row(stream, kernel.corners.rows(), kernel.corners.columns(), kernel);
        }
      }
      dynamic_cast<cpu::Stream&>(stream).post(
          [=, this](Executor& executor) { slide_window(executor, outputs, sides_, centre, from, to, threshold); });
    });
  }

  Shape sides_;
  double threshold_;
};

}  // namespace

ArrayId add_large_median(Graph& graph, ArrayId array, const Shape& sides, Boundary boundary, double threshold) {
  Signature signature = Signature::elementwise("median", graph.arrays[array].shape, graph.arrays[array].dtype);
  std::vector<Margins> margins;
  for (std::size_t axis = 0; axis < sides.size(); ++axis) {
    margins.push_back({sides[axis] / 2, (sides[axis] - 1) / 2});
    signature.inputs[0][axis].window.taps = sides[axis];
  }
  signature.work = kBisectionWork * static_cast<double>(element_count(sides));
  return graph.apply(std::make_shared<LargeMedian>(std::move(signature), sides, threshold),
                     add_padding(graph, array, margins, boundary));
}

}  // namespace refocal::median
