#include "stages/focus/angular_spectrum/autofocus.hpp"

#include "engine/core/text.hpp"
#include "stages/common/combine.hpp"
#include "stages/common/run_fold.hpp"
#include "stages/common/scratch.hpp"
#include "stages/common/spectral.hpp"
#include "stages/common/tally.hpp"
#include "stages/focus/angular_spectrum/trial_steps.hpp"

namespace refocal {
namespace {

/// A coarse scan in steps of the depth of focus, and then steps to either side of the best that halve each time.
std::vector<Trial> plan_trials(const Propagation& propagation, const FocusSearch& search) {
  constexpr double kFewestSteps = 16;
  constexpr int kHalvings = 10;
  const double range = search.high - search.low;
  const double steps = std::clamp(std::ceil(depths_of_focus(propagation, search)), kFewestSteps, kMostSearchSteps);
  std::vector<Trial> trials;
  for (int step = 0; step <= steps; ++step) trials.push_back({false, std::lerp(search.low, search.high, step / steps)});
  for (int halving = 1; halving <= kHalvings; ++halving) {
    for (const double side : {1, -1})
      trials.push_back({true, std::ldexp(side * range / steps, -halving), search.low, search.high});
  }
  return trials;
}

class SearchFocus final : public Step {
 public:
  SearchFocus(const ArraySpec& spectra, const Propagation& propagation, const FocusSearch& search,
              std::vector<Trial> trials)
      : Step(sign(spectra, trials.size())),
        dtype_(spectra.dtype),
        propagation_(propagation),
        search_(search),
        trials_(std::move(trials)) {}

  [[nodiscard]] Index constant_bytes() const override { return kBufferAlignment; }

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    const Index elements = element_count(tile);
    if (elements == 0) return 0;
    const FftLayout fft = layout(tile);
    return carved_bytes(elements * dtype_.bytes()) + 3 * carved_bytes(fft.outer * Index{sizeof(double)}) +
           carved_bytes(fft.work_bytes()) + FoldLayout::scratch_bytes<SharpnessFold<double>::Total>(elements);
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<Prepared>(*this, device);
  }

  std::vector<ArrayId> unfold(Graph& graph, const std::vector<ArrayId>& inputs) const override {
    return {add_trials(graph, inputs[0], propagation_, search_, trials_)};
  }

 private:
  class Prepared final : public Operation {
   public:
    Prepared(const SearchFocus& step, Device& device) : step_(step), device_(device), at_limit_(device) {}

    void reserve(const Shape& tile) override { device_.reserve(step_.layout(tile)); }
    void conclude(Diagnostics& diagnostics) override { diagnostics.add(kFocusAtLimit, at_limit_.take()); }

    void enqueue(Stream& stream, const Launch& launch) override {
      visit_precision(step_.dtype_.scalar,
                      [&]<class Real>(Real) { step_.run_trials<Real>(stream, launch, at_limit_.address()); });
    }

   private:
    const SearchFocus& step_;
    Device& device_;
    Tally at_limit_;
  };

  static Signature sign(const ArraySpec& spectra, std::size_t trials) {
    Signature signature =
        Signature::elementwise(text("autofocus, {} trials", trials), spectra.shape, {Scalar::float64});
    signature.outputs[0].axes.resize(spectra.rank() - 2);
    for (DomainAxis& axis : std::span(signature.domain).last(2)) axis.divisible = false;
    return signature;
  }

  [[nodiscard]] FftLayout layout(const Shape& tile) const {
    Shape sizes{search_.y.size, search_.x.size};
    if (std::ranges::min(sizes) == 1) sizes = {element_count(sizes)};
    return {FftKind::inverse, dtype_.scalar, element_count(tile, 0, tile.size() - 2), sizes};
  }

  template <class Real>
  void run_trials(Stream& stream, const Launch& launch, Count* at_limit) const {
    const Shape tile = shape_of(launch.domain);
    const FftLayout fft = layout(tile);
    const Transfer transfer = propagation_.transfer(signature(), launch.domain);
    const BoxAxis& y = search_.y;
    const BoxAxis& x = search_.x;
    std::span<std::byte> scratch = launch.scratch;
    auto* const fields = carve<Complex<Real>>(scratch, element_count(tile));
    auto* const scores = carve<double>(scratch, fft.outer);
    auto* const sums = carve<double>(scratch, fft.outer);
    auto* const squares = carve<double>(scratch, fft.outer);
    const std::span<std::byte> work(carve(scratch, fft.work_bytes()), fft.work_bytes());
    auto* const amplitudes = reinterpret_cast<Real*>(work.data());  // The transform is done with it by then.
    auto* const best = launch.outputs[0].as<double>();
    for (const Trial& trial : trials_) {
      for_each_row(stream, fft.outer * y.size, x.size,
                   RefocusKernel<Real>{transfer, trial, best, launch.inputs[0].as<Complex<Real>>(), fields, nullptr});
      stream.transform(fft, reinterpret_cast<std::byte*>(fields), reinterpret_cast<std::byte*>(fields), work);
      for_each_row(stream, fft.outer * y.count, x.count, AmplitudeKernel<Real>{y, x, fields, amplitudes});
      run_fold(stream, {fft.outer, y.count * x.count},
               SharpnessFold<Real>{search_.metric,
                                   {0, y.count, y.count},
                                   {0, x.count, x.count},
                                   amplitudes,
                                   x.count,
                                   y.count * x.count,
                                   sums,
                                   squares},
               scratch);
      ChoiceKernel choice = search_.choice(trial, &trial == &trials_.back() ? at_limit : nullptr);
      const bool is_first = &trial == &trials_.front();
      choice.arrays = {sums, squares, is_first ? nullptr : best, scores, best, scores};
      for_each_row(stream, 1, fft.outer, choice);
    }
  }

  DType dtype_;
  Propagation propagation_;
  FocusSearch search_;
  std::vector<Trial> trials_;
};

}  // namespace

double depths_of_focus(const Propagation& propagation, const FocusSearch& search) {
  const double sine = std::min(propagation.wavelength / (2 * std::ranges::min(propagation.spacing)), 1.0);
  const double depth_of_focus = propagation.wavelength * (1 + std::sqrt(1 - sine * sine)) / (sine * sine);
  return (search.high - search.low) / depth_of_focus;
}

std::shared_ptr<const Step> make_focus_search(const ArraySpec& spectra, const Propagation& propagation,
                                              const FocusSearch& search) {
  return std::make_shared<SearchFocus>(spectra, propagation, search, plan_trials(propagation, search));
}

}  // namespace refocal
