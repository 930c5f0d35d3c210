#include "stages/focus/angular_spectrum/trial_steps.hpp"

#include "stages/common/combine.hpp"
#include "stages/common/reframe.hpp"
#include "stages/common/run_fold.hpp"
#include "stages/common/scratch.hpp"
#include "stages/common/spectral.hpp"
#include "stages/common/stateless_step.hpp"
#include "stages/common/transform.hpp"
#include "stages/common/watchful_step.hpp"

namespace refocal {
namespace {

constexpr DType kScoreType{Scalar::float64};

class Refocus final : public WatchfulStep {
 public:
  Refocus(Signature signature, const Propagation& propagation, const Trial& trial)
      : WatchfulStep(std::move(signature)), propagation_(propagation), trial_(trial) {}

 private:
  void enqueue(Stream& stream, const Launch& launch, Count* spoiled) const override {
    const Shape tile = shape_of(launch.domain);
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      for_each_row(
          stream, element_count(tile) / tile.back(), tile.back(),
          RefocusKernel<Real>{propagation_.transfer(signature(), launch.domain), trial_,
                              trial_.relative ? launch.inputs[1].as<double>() : nullptr,
                              launch.inputs[0].as<Complex<Real>>(), launch.outputs[0].as<Complex<Real>>(), spoiled});
    });
  }

  Propagation propagation_;
  Trial trial_;
};

/// From fields in the region of interest to the two sums of each.
class Sharpness final : public StatelessStep {
 public:
  Sharpness(const ArraySpec& fields, Metric metric)
      : StatelessStep(sign(fields)), precision_(fields.dtype.scalar), metric_(metric) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    Shape with_halo = tile;
    for (Index& size : std::span(with_halo).last(2)) size += 2;
    return carved_bytes(ArraySpec{with_halo, {precision_}}.bytes()) +
           FoldLayout::scratch_bytes<SharpnessFold<double>::Total>(element_count(tile));
  }

 private:
  static Signature sign(const ArraySpec& fields) {
    Signature signature = Signature::elementwise("sharpness", fields.shape, kScoreType);
    for (AxisUse& use : std::span(signature.inputs[0]).last(2)) use.window = {-1, 3, Boundary::replicate};
    signature.outputs.assign(2, {kScoreType, axis_run(0, fields.rank() - 2), Accumulation::sum});
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Box part = box_of(signature(), launch.domain, launch.domain.size() - 2, 2);
    const BoxAxis& y = part[1];
    const BoxAxis& x = part[2];
    const Interval rows = launch.inputs[0].region.end()[-2];
    const Interval columns = launch.inputs[0].region.back();
    const Index frames = element_count(shape_of(launch.outputs[0].region));
    visit_precision(precision_, [&]<class Real>(Real) {
      std::span<std::byte> scratch = launch.scratch;
      auto* const amplitudes = carve<Real>(scratch, frames * rows.size * columns.size);
      for_each_row(
          stream, frames * rows.size, columns.size,
          AmplitudeKernel<Real>{{}, {0, columns.size, columns.size}, launch.inputs[0].as<Complex<Real>>(), amplitudes});
      run_fold(stream, {frames, y.count * x.count},
               SharpnessFold<Real>{metric_, y, x,
                                   amplitudes + (y.first - rows.begin) * columns.size + x.first - columns.begin,
                                   columns.size, rows.size * columns.size, launch.outputs[0].as<double>(),
                                   launch.outputs[1].as<double>()},
               scratch);
    });
  }

  Scalar precision_;
  Metric metric_;
};

/// From a trial's sums and, unless it is the first, the best distances and scores, to the new ones.
class Choice final : public WatchfulStep {
 public:
  Choice(const Shape& frames, std::size_t inputs, const FocusSearch& search, const Trial& trial, bool is_last)
      : WatchfulStep(sign(frames, inputs, is_last)), search_(search), trial_(trial), is_last_(is_last) {}

 private:
  static Signature sign(const Shape& frames, std::size_t inputs, bool is_last) {
    Signature signature = Signature::elementwise(is_last ? "keep the best" : "keep the better", frames, kScoreType);
    signature.inputs.resize(inputs, following(axis_run(0, frames.size())));
    signature.outputs.push_back(StepOutput(signature.outputs[0]));
    return signature;
  }

  void report(Diagnostics& diagnostics, Index count) const override { diagnostics.add(kFocusAtLimit, count); }

  void enqueue(Stream& stream, const Launch& launch, Count* at_limit) const override {
    const auto input = [&](std::size_t i) {
      return i < launch.inputs.size() ? launch.inputs[i].as<double>() : nullptr;
    };
    ChoiceKernel choice = search_.choice(trial_, is_last_ ? at_limit : nullptr);
    choice.arrays = {
        input(0), input(1), input(2), input(3), launch.outputs[0].as<double>(), launch.outputs[1].as<double>()};
    for_each_row(stream, 1, element_count(shape_of(launch.domain)), choice);
  }

  FocusSearch search_;
  Trial trial_;
  bool is_last_;
};

}  // namespace

std::shared_ptr<const Step> make_refocus(const ArraySpec& spectra, const Propagation& propagation, const Trial& trial) {
  Signature signature = Signature::elementwise("propagate each frame", spectra.shape, spectra.dtype);
  if (trial.relative) signature.inputs.push_back(following(axis_run(0, spectra.rank() - 2)));
  return std::make_shared<Refocus>(std::move(signature), propagation, trial);
}

ArrayId add_trials(Graph& graph, ArrayId spectra, const Propagation& propagation, const FocusSearch& search,
                   const std::vector<Trial>& trials) {
  const ArraySpec spec = graph.arrays[spectra];
  const std::size_t y = spec.rank() - 2;
  const std::vector<Node> repeated = graph.take_back(search.repeated_steps);
  std::vector<ArrayId> best;
  for (const Trial& trial : trials) {
    graph.add_seam();
    spectra = graph.repeat(repeated).value_or(spectra);
    ArrayId fields = graph.add(make_refocus(spec, propagation, trial),
                               trial.relative ? std::vector{spectra, best[0]} : std::vector{spectra})[0];
    for (const auto& [axis, kept] : {std::pair(y, search.y), std::pair(y + 1, search.x)}) {
      if (kept.size > 1) fields = graph.apply(make_transform(graph.arrays[fields], axis, FftKind::inverse), fields);
      if (kept.count < kept.size)
        fields = graph.apply(make_reframe("crop", {graph.arrays[fields], {{axis, {.offset = kept.first}, kept.count}}}),
                             fields);
    }
    std::vector<ArrayId> inputs = graph.add(std::make_shared<Sharpness>(graph.arrays[fields], search.metric), {fields});
    inputs.insert(inputs.end(), best.begin(), best.end());
    best = graph.add(
        std::make_shared<Choice>(graph.arrays[inputs[0]].shape, inputs.size(), search, trial, &trial == &trials.back()),
        inputs);
  }
  return best[0];
}

}  // namespace refocal
