#include "stages/focus/angular_spectrum/background.hpp"

#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "ops/chunk_box.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "ops/stateless_step.hpp"
#include "stages/focus/angular_spectrum/background_kernels.hpp"

namespace refocal {
namespace {

class BorderMean final : public StatelessStep {
 public:
  explicit BorderMean(const ArraySpec& frames) : StatelessStep(signature_for(frames)), dtype_(frames.dtype) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    const Index members = 2 * (tile.back() + tile.end()[-2]);
    return ReductionLayout::scratch_bytes<Complex<double>>(element_count(tile, 0, tile.size() - 2) * members);
  }

 private:
  static Signature signature_for(const ArraySpec& frames) {
    Signature signature = Signature::elementwise("mean of the border", frames.shape, frames.dtype);
    signature.outputs = {{frames.dtype.as_complex(), axis_run(0, frames.rank() - 2), Accumulation::sum}};
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Box part = box_of(signature(), launch.domain, launch.domain.size() - 2, 2);
    visit_working(dtype_, [&]<class T>(T) {
      const BorderReduction<T> reduction{part[1], part[2], launch.inputs[0].as<T>(),
                                         launch.outputs[0].as<Complex<RealOf<T>>>()};
      run_reduction(stream, {element_count(shape_of(launch.outputs[0].region)), reduction.members()}, reduction,
                    launch.scratch);
    });
  }

  DType dtype_;
};

class ShiftLevel final : public StatelessStep {
 public:
  ShiftLevel(Signature signature, double sign) : StatelessStep(std::move(signature)), sign_(sign) {}

  [[nodiscard]] std::optional<Term> term() const override {
    const DType type = signature().outputs[0].dtype;
    return Term{Term::Formula{type, text("return x0 {} x1{};", sign_ < 0 ? '-' : '+', type.complex ? "" : ".re")},
                {Term::input(0), Term::input(1)}};
  }

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    const Shape tile = shape_of(launch.domain);
    const std::size_t batch_axes = signature().inputs[1].size();
    const Index pitch = element_count(tile, batch_axes, tile.size());
    visit_working(signature().outputs[0].dtype, [&]<class T>(T) {
      using Real = RealOf<T>;
      for_each_row(stream, element_count(tile, 0, batch_axes), pitch,
                   BackgroundKernel<T>{static_cast<Real>(sign_), launch.inputs[1].as<Complex<Real>>(), pitch,
                                       launch.inputs[0].as<T>(), launch.outputs[0].as<T>()});
    });
  }

  double sign_;
};

ArrayId shift_level(Graph& graph, std::string name, ArrayId frames, ArrayId levels, double sign) {
  Signature signature = Signature::elementwise(std::move(name), graph.arrays[frames].shape, graph.arrays[frames].dtype);
  signature.inputs.push_back(following(axis_run(0, graph.arrays[levels].rank())));
  signature.position_free = true;
  return graph.add(std::make_shared<ShiftLevel>(std::move(signature), sign), {frames, levels}).front();
}

}  // namespace

ArrayId add_border_mean(Graph& graph, ArrayId frames) {
  return graph.apply(std::make_shared<BorderMean>(graph.arrays[frames]), frames);
}

ArrayId subtract_background(Graph& graph, ArrayId frames, ArrayId levels) {
  return shift_level(graph, "subtract the background", frames, levels, -1);
}

ArrayId restore_background(Graph& graph, ArrayId frames, ArrayId levels) {
  return shift_level(graph, "add the background", frames, levels, 1);
}

}  // namespace refocal
