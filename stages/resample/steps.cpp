#include "stages/resample/steps.hpp"

#include "engine/core/text.hpp"
#include "ops/for_each_row.hpp"
#include "ops/stateless_step.hpp"
#include "stages/resample/sums.hpp"

namespace refocal {
namespace {

class InterpolationWeights final : public StatelessStep {
 public:
  using StatelessStep::StatelessStep;

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      for_each_row(stream, launch.domain[0].size, 1,
                   InterpolationWeightsKernel<Real>{launch.inputs[0].as<double>(), launch.outputs[0].as<Real>()});
    });
  }
};

/// Sums `taps` samples for each output. The window is an output's own, unless a third input has the positions.
class Resampling final : public StatelessStep {
 public:
  Resampling(Signature signature, ArraySpec input, const Window& window)
      : StatelessStep(std::move(signature)), input_(std::move(input)), window_(window) {}

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    const Shape tile = shape_of(launch.domain);
    if (element_count(tile) == 0) return;
    const Interval loaded = launch.inputs[0].region.back();
    visit_resampled(input_.dtype, [&]<class Sample>(Sample) {
      using Sums = ResamplingSums<Sample>;
      const Sums sums{.axis = {.outputs = tile.back(),
                               .taps = window_.taps,
                               .input_stride = 1,
                               .extent = input_.shape.back(),
                               .boundary = window_.boundary,
                               .loaded_begin = loaded.begin,
                               .loaded_size = loaded.size},
                      .lines = element_count(tile) / tile.back(),
                      .input = launch.inputs[0].as<Sample>(),
                      .output = launch.outputs[0].as<typename Sums::Value>(),
                      .weights = launch.inputs[1].as<typename Sums::Real>(),
                      .positions = launch.inputs.size() > 2 ? launch.inputs[2].as<double>() : nullptr,
                      .first_output = launch.domain.back().begin,
                      .up = window_.divisor,
                      .down = window_.stride,
                      .offset = window_.offset};
      if constexpr (kBuiltWithCuda) {
        if (stream.backend() == Backend::cuda) return cuda::resample(stream, sums);
      }
      // An output of a decimation has so many taps that the tasks of for_each_row would be too few to share.
      constexpr Index kTapsPerTask = 256 * kKiB;
      dynamic_cast<cpu::Stream&>(stream).post([sums](Executor& executor) {
        cpu::for_each_segment(executor, sums.lines, sums.axis.outputs, ceil_div(kTapsPerTask, sums.axis.taps),
                              [sums](Index line, Index first, Index end) { sums(line, Columns(first, end, 1)); });
      });
    });
  }

  ArraySpec input_;
  Window window_;
};

Signature resampling_signature(std::string name, const ArraySpec& input, Index outputs, Index taps) {
  const DType result = is_working(input.dtype.scalar) ? input.dtype : DType{Scalar::float32};
  Signature signature = Signature::elementwise(std::move(name), input.shape, result);
  signature.domain.back().extent = outputs;
  // Where both the weight and the sample come from the cache, a tap takes about as long as this many multiply-adds.
  constexpr double kCostOfTap = 8;
  signature.work = kCostOfTap * static_cast<double>(taps * (result.complex ? 2 : 1));
  return signature;
}

/// A window that moves evenly from the first position to the last, and is wide enough for all between. Positions that
/// do not rise need the whole axis.
AxisUse use_for(const std::vector<double>& positions, std::size_t axis, const Window& own) {
  const auto sample_before = [&](Index j) { return static_cast<Index>(std::floor(positions[j])); };
  const Index last = std::ssize(positions) - 1;
  const Index rise = sample_before(last) - sample_before(0);
  if (rise <= 0) return {};
  Index low = sample_before(0);
  Index high = low;
  for (Index j = 0; j <= last; ++j) {
    low = std::min(low, sample_before(j) - j * rise / last);
    high = std::max(high, sample_before(j) - j * rise / last);
  }
  return {axis, {low + own.offset, high - low + own.taps, own.boundary, rise, last}};
}

}  // namespace

std::shared_ptr<const Step> make_interpolation_weights(Index count, Scalar precision) {
  Signature signature = Signature::elementwise("interpolation weights", {count, kInterpolationTaps}, {precision});
  signature.domain.back().divisible = false;
  signature.inputs[0].pop_back();
  return std::make_shared<InterpolationWeights>(std::move(signature));
}

std::shared_ptr<const Step> make_interpolation(const ArraySpec& input, const std::vector<double>& positions,
                                               Boundary boundary) {
  const Window own{1 - kInterpolationReach, kInterpolationTaps, boundary};
  const std::size_t axis = input.rank() - 1;
  Signature signature = resampling_signature("interpolate", input, std::ssize(positions), own.taps);
  signature.inputs[0].back() = use_for(positions, axis, own);
  signature.inputs.push_back({{axis}, {}});
  signature.inputs.push_back({{axis}});
  return std::make_shared<Resampling>(std::move(signature), input, own);
}

std::shared_ptr<const Step> make_polyphase(const ArraySpec& input, const PolyphaseFilter& filter, Boundary boundary) {
  const Window own{filter.offset(), filter.taps(), boundary, filter.down, filter.up};
  Signature signature = resampling_signature(text("resample by {}/{}", filter.up, filter.down), input,
                                             ceil_div(input.shape.back() * filter.up, filter.down), own.taps);
  signature.inputs[0].back().window = own;
  signature.inputs.emplace_back(2);
  return std::make_shared<Resampling>(std::move(signature), input, own);
}

}  // namespace refocal
