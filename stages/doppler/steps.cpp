#include "stages/doppler/steps.hpp"

#include "engine/core/text.hpp"
#include "ops/reduce/reduce_step.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "ops/stateless_step.hpp"
#include "stages/doppler/doppler_kernels.hpp"

namespace refocal::doppler {
namespace {

/// Its domain has the pairs of frames in place of the frames, so an ensemble may be cut anywhere.
class Autocorrelation final : public StatelessStep {
 public:
  Autocorrelation(const ArraySpec& input, std::size_t axis, Index lag)
      : StatelessStep(sign(input, axis, lag)), dtype_(input.dtype), axis_(axis), lag_(lag) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return ReductionLayout::scratch_bytes<Complex<double>>(element_count(tile));
  }

 private:
  static Signature sign(const ArraySpec& input, std::size_t axis, Index lag) {
    Shape pairs = input.shape;
    pairs[axis] -= lag;
    Signature signature = Signature::elementwise(lag == 0 ? "mean power" : text("autocorrelation at lag {}", lag),
                                                 pairs, {Scalar::float64, lag > 0});
    signature.inputs[0][axis].window.taps = lag + 1;
    signature.outputs[0].axes = other_axes({axis}, input.rank());
    signature.outputs[0].accumulation = Accumulation::sum;
    // Each chunk's result is copied and joined on the host, which should be little beside the chunk itself.
    constexpr Index kMinPairs = 256;
    signature.domain[axis].worthwhile = kMinPairs;
    signature.work = input.dtype.complex ? 4 : 1;
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Shape tile = shape_of(launch.domain);
    const Index pixels = element_count(tile, axis_ + 1, tile.size());
    const ReductionLayout layout{element_count(tile, 0, axis_) * pixels, tile[axis_], pixels > 1};
    const auto pairs = static_cast<double>(signature().domain[axis_].extent);
    visit_working(dtype_, [&]<class T>(T) {
      const auto run = [&]<class Sum>(Sum) {
        run_reduction(stream, layout,
                      LagReduction<T, Sum>{tile[axis_] + lag_, pixels, lag_, pairs, launch.inputs[0].as<T>(),
                                           launch.outputs[0].as<Sum>()},
                      launch.scratch);
      };
      lag_ == 0 ? run(double{}) : run(InDouble<T>{});
    });
  }

  DType dtype_;
  std::size_t axis_;
  Index lag_;
};

class BoxMean final : public StatelessStep {
 public:
  BoxMean(const ArraySpec& input, std::size_t axis, Index taps) : StatelessStep(sign(input, axis, taps)), axis_(axis) {}

 private:
  static Signature sign(const ArraySpec& input, std::size_t axis, Index taps) {
    Signature signature =
        Signature::elementwise(text("mean of {} along axis {}", taps, axis), input.shape, input.dtype);
    signature.inputs[0][axis].window = {.offset = -((taps - 1) / 2), .taps = taps};
    signature.work = static_cast<double>(std::min(taps, input.shape[axis]));
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Shape tile = shape_of(launch.domain);
    const Index inner = element_count(tile, axis_ + 1, tile.size()) * (signature().outputs[0].dtype.complex ? 2 : 1);
    const Window& window = signature().inputs[0][axis_].window;
    const Interval outputs = launch.domain[axis_];
    const Interval inputs = launch.inputs[0].region[axis_];
    for_each_row(stream, element_count(tile, 0, axis_), outputs.size * inner,
                 BoxMeanKernel{outputs.begin, outputs.size, inputs.begin, inputs.size, inner, window.offset,
                               window.taps, launch.inputs[0].as<double>(), launch.outputs[0].as<double>()});
  }

  std::size_t axis_;
};

class Velocity final : public StatelessStep {
 public:
  Velocity(const Shape& shape, double scale, Scalar precision)
      : StatelessStep(Signature::elementwise("velocity", shape, {precision})), scale_(scale) {}

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      for_each_row(stream, 1, element_count(shape_of(launch.domain)),
                   VelocityKernel<Real>{scale_, launch.inputs[0].as<Complex<double>>(), launch.outputs[0].as<Real>()});
    });
  }

  double scale_;
};

}  // namespace

std::shared_ptr<const Step> make_autocorrelation(const ArraySpec& input, std::size_t axis, Index lag) {
  return std::make_shared<Autocorrelation>(input, axis, lag);
}

std::shared_ptr<const Step> make_box_mean(const ArraySpec& input, std::size_t axis, Index taps) {
  return std::make_shared<BoxMean>(input, axis, taps);
}

std::shared_ptr<const Step> make_velocity(const Shape& shape, double scale, Scalar precision) {
  return std::make_shared<Velocity>(shape, scale, precision);
}

}  // namespace refocal::doppler
