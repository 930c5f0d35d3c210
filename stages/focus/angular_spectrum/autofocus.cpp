#include "stages/focus/angular_spectrum/autofocus.hpp"

#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "ops/device_counter.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/elementwise/gain_kernel.hpp"
#include "ops/reduce/run_reduction.hpp"
#include "ops/scratch.hpp"
#include "stages/focus/angular_spectrum/counters.hpp"
#include "stages/focus/angular_spectrum/trial_steps.hpp"

namespace refocal {
namespace {

/// Runs all trials on whole frames. Its domain is (frames..., trial of the scan, ky, kx), and its outputs are
/// FoundFocus's.
class SearchFocus final : public Step {
 public:
  SearchFocus(const ArraySpec& spectra, bool has_background, const Propagation& propagation, const FocusSearch& search)
      : Step(signature_for(spectra, has_background, search)),
        dtype_(spectra.dtype),
        propagation_(propagation),
        search_(search) {}

  [[nodiscard]] Index constant_bytes() const override { return kBufferAlignment; }

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    const Index frames = frames_in(tile);
    if (frames == 0) return 0;
    const Index shared_gains = frames > 1 ? carved_bytes(bins() * dtype_.bytes()) : 0;
    return carved_bytes(frames * bins() * dtype_.bytes()) + shared_gains +
           3 * carved_bytes(frames * Index{sizeof(double)}) + carved_bytes(inverse(frames).work_bytes()) +
           ReductionLayout::scratch_bytes<SharpnessReduction<double>::Total>(frames * bins());
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<Prepared>(*this, device);
  }

  std::vector<ArrayId> unfold(Graph& graph, const std::vector<ArrayId>& inputs) const override {
    const FoundFocus found = add_trials(graph, inputs[0], inputs.size() > 1 ? std::optional(inputs[1]) : std::nullopt,
                                        propagation_, search_);
    return {found.distances, found.scores, found.score_distances};
  }

 private:
  class Prepared final : public Operation {
   public:
    Prepared(const SearchFocus& step, Device& device) : step_(step), device_(device), at_limit_(device) {}

    void reserve(const Shape& tile) override { step_.reserve_transforms(device_, frames_in(tile)); }
    void conclude(Diagnostics& diagnostics) override { diagnostics.add(kFocusAtLimit, at_limit_.take()); }

    void enqueue(Stream& stream, const Launch& launch) override {
      visit_precision(step_.dtype_.scalar,
                      [&]<class Real>(Real) { step_.run_trials<Real>(stream, launch, at_limit_.address()); });
    }

   private:
    const SearchFocus& step_;
    Device& device_;
    DeviceCounter at_limit_;
  };

  static Signature signature_for(const ArraySpec& spectra, bool has_background, const FocusSearch& search) {
    const std::size_t scan = spectra.rank() - 2;
    Shape domain = spectra.shape;
    domain.insert(domain.end() - 2, search.scanned);
    Signature signature =
        Signature::elementwise(text("autofocus, {} trials", search.trials.size()), domain, {Scalar::float64});
    for (DomainAxis& axis : std::span(signature.domain).last(3)) axis.divisible = false;
    signature.inputs[0].erase(signature.inputs[0].end() - 3);
    if (has_background) signature.inputs.push_back(following(axis_run(0, scan)));
    signature.outputs.assign(3, {{Scalar::float64}, axis_run(0, scan + 1)});
    signature.outputs[0].axes.pop_back();
    return signature;
  }

  static Index frames_in(const Shape& tile) { return element_count(tile, 0, tile.size() - 3); }
  [[nodiscard]] Index bins() const { return search_.y.size * search_.x.size; }

  [[nodiscard]] FftLayout inverse(Index frames) const {
    Shape sizes{search_.y.size, search_.x.size};
    if (std::ranges::min(sizes) == 1) sizes = {bins()};
    return {FftKind::inverse, dtype_.scalar, frames, sizes};
  }

  /// A trial of the scan has one plane of gains for all frames, and a refining trial has one for each.
  static Index planes_for(const Trial& trial, Index frames) { return trial.relative ? frames : 1; }

  [[nodiscard]] std::optional<FftLayout> transform_after(const GainRound& round, Index planes) const {
    const Index y = search_.y.size;
    const Index x = search_.x.size;
    if (round.then_along_y && round.then_along_x) return FftLayout{FftKind::forward, dtype_.scalar, planes, {y, x}};
    if (round.then_along_y) return FftLayout{FftKind::forward, dtype_.scalar, planes, {y}, x};
    if (round.then_along_x) return FftLayout{FftKind::forward, dtype_.scalar, planes * y, {x}};
    return std::nullopt;
  }

  void reserve_transforms(Device& device, Index frames) const {
    device.reserve(inverse(frames));
    for (const Trial& trial : search_.trials) {
      for (const GainRound& round : propagation_.rounds(search_.range_of(trial))) {
        if (const auto layout = transform_after(round, planes_for(trial, frames))) device.reserve(*layout);
      }
    }
  }

  void make_gains(Stream& stream, const Trial& trial, const double* best, Index count, std::byte* gains,
                  std::span<std::byte> work) const {
    const auto all_of = [](const BoxAxis& axis) { return BoxAxis{0, axis.size, axis.size}; };
    const GainPlanes planes{count, all_of(search_.y), all_of(search_.x), propagation_.wavelength, trial, best};
    const std::byte* earlier = nullptr;
    for (const GainRound& round : propagation_.rounds(search_.range_of(trial))) {
      propagation_.fill(stream, dtype_.scalar, planes, round, 1, std::exchange(earlier, gains), gains);
      if (const auto layout = transform_after(round, count)) stream.transform(*layout, gains, gains, work);
    }
  }

  template <class Real>
  void run_trials(Stream& stream, const Launch& launch, Count* at_limit) const {
    using Value = Complex<Real>;
    const Index frames = frames_in(shape_of(launch.domain));
    const FftLayout fft = inverse(frames);
    const BoxAxis& y = search_.y;
    const BoxAxis& x = search_.x;
    const Value* const background = launch.inputs.size() > 1 ? launch.inputs[1].as<Value>() : nullptr;
    std::span<std::byte> scratch = launch.scratch;
    auto* const fields = carve<Value>(scratch, frames * bins());
    auto* const shared_gains = frames > 1 ? carve<Value>(scratch, bins()) : fields;
    auto* const sums = carve<double>(scratch, frames);
    auto* const squares = carve<double>(scratch, frames);
    const ChoiceKernel::State<double> found{launch.outputs[0].as<double>(), carve<double>(scratch, frames),
                                            launch.outputs[1].as<double>(), launch.outputs[2].as<double>()};
    const std::span<std::byte> work(carve(scratch, fft.work_bytes()), fft.work_bytes());
    auto* const amplitudes = reinterpret_cast<Real*>(work.data());  // The transform no longer needs it by then.
    for (Index number = 0; number < std::ssize(search_.trials); ++number) {
      const Trial& trial = search_.trials[number];
      const Index planes = planes_for(trial, frames);
      Value* const gains = trial.relative ? fields : shared_gains;
      make_gains(stream, trial, found.best, planes, reinterpret_cast<std::byte*>(gains), work);
      for_each_row(stream, frames / planes, planes * bins(),
                   GainKernel<Real>{launch.inputs[0].as<Value>(), gains, fields, 1, planes * bins(), nullptr});
      stream.transform(fft, reinterpret_cast<std::byte*>(fields), reinterpret_cast<std::byte*>(fields), work);
      for_each_row(stream, frames * y.count, x.count, AmplitudeKernel<Real>{y, x, fields, background, amplitudes});
      run_reduction(stream, {frames, y.count * x.count},
                    SharpnessReduction<Real>{search_.metric,
                                             {0, y.count, y.count},
                                             {0, x.count, x.count},
                                             amplitudes,
                                             x.count,
                                             y.count * x.count,
                                             sums,
                                             squares},
                    scratch);
      ChoiceKernel choice = search_.choice(number);
      choice.at_limit = at_limit;
      choice.arrays = {sums, squares, {found.best, found.best_scores, found.scores, found.score_distances}, found};
      for_each_row(stream, 1, frames, choice);
    }
  }

  DType dtype_;
  Propagation propagation_;
  FocusSearch search_;
};

}  // namespace

FoundFocus add_focus_search(Graph& graph, ArrayId spectra, std::optional<ArrayId> background,
                            const Propagation& propagation, const FocusSearch& search) {
  std::vector inputs{spectra};
  if (background) inputs.push_back(*background);
  const std::vector<ArrayId> outputs = graph.add(
      std::make_shared<SearchFocus>(graph.arrays[spectra], background.has_value(), propagation, search), inputs);
  return {outputs[0], outputs[1], outputs[2]};
}

}  // namespace refocal
