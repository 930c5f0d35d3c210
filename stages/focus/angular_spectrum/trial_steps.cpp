#include "stages/focus/angular_spectrum/trial_steps.hpp"

#include "ops/axis_lists.hpp"
#include "ops/chunk_box.hpp"
#include "ops/counting_step.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/fft/transform.hpp"
#include "ops/layout/reframe.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "ops/scratch.hpp"
#include "ops/stateless_step.hpp"
#include "stages/focus/angular_spectrum/background.hpp"
#include "stages/focus/angular_spectrum/counters.hpp"

namespace refocal {
namespace {

constexpr DType kScoreType{Scalar::float64};

/// Reduces each field in the region of interest to the two sums of SharpnessReduction.
class Sharpness final : public StatelessStep {
 public:
  Sharpness(const ArraySpec& fields, Metric metric)
      : StatelessStep(signature_for(fields)), precision_(fields.dtype.scalar), metric_(metric) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    Shape with_halo = tile;
    for (Index& size : std::span(with_halo).last(2)) size += 2;
    return carved_bytes(ArraySpec{with_halo, {precision_}}.bytes()) +
           ReductionLayout::scratch_bytes<SharpnessReduction<double>::Total>(element_count(tile));
  }

 private:
  static Signature signature_for(const ArraySpec& fields) {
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
      for_each_row(stream, frames * rows.size, columns.size,
                   AmplitudeKernel<Real>{
                       {}, {0, columns.size, columns.size}, launch.inputs[0].as<Complex<Real>>(), nullptr, amplitudes});
      run_reduction(
          stream, {frames, y.count * x.count},
          SharpnessReduction<Real>{
              metric_, y, x, amplitudes + (y.first - rows.begin) * columns.size + x.first - columns.begin, columns.size,
              rows.size * columns.size, launch.outputs[0].as<double>(), launch.outputs[1].as<double>()},
          scratch);
    });
  }

  Scalar precision_;
  Metric metric_;
};

/// Runs ChoiceKernel. Its inputs are a trial's sums and, after the first trial, the state so far. Its outputs are the
/// new state.
class Choice final : public CountingStep {
 public:
  Choice(const Shape& frames, const FocusSearch& search, Index trial)
      : CountingStep(signature_for(frames, search, trial)), kernel_(search.choice(trial)) {}

 private:
  static Signature signature_for(const Shape& frames, const FocusSearch& search, Index trial) {
    const bool is_last = search.choice(trial).is_last;
    Signature signature = Signature::elementwise(is_last ? "keep the best" : "keep the better", frames, kScoreType);
    signature.domain.push_back({.extent = search.scanned, .divisible = false});
    const StepOutput one{kScoreType, axis_run(0, frames.size())};
    const StepOutput scan{kScoreType, axis_run(0, frames.size() + 1)};
    signature.outputs = {one, one, scan, scan};
    signature.inputs.assign(2, following(one.axes));
    if (trial == 0) return signature;
    for (const StepOutput& state : signature.outputs) signature.inputs.push_back(following(state.axes));
    return signature;
  }

  void report(Diagnostics& diagnostics, Index count) const override { diagnostics.add(kFocusAtLimit, count); }

  void enqueue(Stream& stream, const Launch& launch, Count* at_limit) const override {
    const auto input = [&](std::size_t i) {
      return i < launch.inputs.size() ? launch.inputs[i].as<double>() : nullptr;
    };
    const auto output = [&](std::size_t i) { return launch.outputs[i].as<double>(); };
    ChoiceKernel choice = kernel_;
    choice.at_limit = at_limit;
    choice.arrays = {
        input(0), input(1), {input(2), input(3), input(4), input(5)}, {output(0), output(1), output(2), output(3)}};
    for_each_row(stream, 1, element_count(shape_of(launch.outputs[0].region)), choice);
  }

  ChoiceKernel kernel_;
};

/// Transforms spectra back, and crops the fields to the region of interest.
ArrayId add_scored_fields(Graph& graph, ArrayId fields, const FocusSearch& search) {
  const std::size_t y = graph.arrays[fields].rank() - 2;
  for (const auto& [axis, kept] : {std::pair(y, search.y), std::pair(y + 1, search.x)}) {
    if (kept.size > 1) fields = graph.apply(make_transform(graph.arrays[fields], axis, FftKind::inverse), fields);
    if (kept.count < kept.size)
      fields = graph.apply(make_reframe("crop", {graph.arrays[fields], {{axis, {.offset = kept.first}, kept.count}}}),
                           fields);
  }
  return fields;
}

}  // namespace

FoundFocus add_trials(Graph& graph, ArrayId spectra, std::optional<ArrayId> background, const Propagation& propagation,
                      const FocusSearch& search) {
  const ArraySpec spec = graph.arrays[spectra];
  const Shape frames(spec.shape.begin(), spec.shape.end() - 2);
  const Shape size{search.y.size, search.x.size};
  const std::vector<Node> repeated = graph.take_back(search.repeated_steps);
  std::vector<ArrayId> state;
  for (Index number = 0; number < std::ssize(search.trials); ++number) {
    const Trial& trial = search.trials[number];
    const GainDistances distances = trial.relative ? GainDistances{frames, search.range, {}, state[0], trial}
                                                   : GainDistances::shared({}, {trial.distance});
    graph.suggest_pass_boundary();
    const ArrayId gains = add_gains(graph, propagation, distances, {size, size}, spec.dtype.scalar);
    spectra = graph.repeat(repeated).value_or(spectra);
    ArrayId fields = add_scored_fields(graph, apply_gains(graph, spectra, gains, distances), search);
    if (background) fields = restore_background(graph, fields, *background);
    std::vector<ArrayId> inputs = graph.add(std::make_shared<Sharpness>(graph.arrays[fields], search.metric), {fields});
    inputs.insert(inputs.end(), state.begin(), state.end());
    state = graph.add(std::make_shared<Choice>(frames, search, number), inputs);
  }
  graph.suggest_pass_boundary();
  return {state.at(0), state.at(2), state.at(3)};
}

}  // namespace refocal
