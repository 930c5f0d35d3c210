#include "ops/elementwise/gain.hpp"

#include "engine/core/error.hpp"
#include "ops/counting_step.hpp"
#include "ops/elementwise/gain_kernel.hpp"
#include "ops/elementwise/spectrum_terms.hpp"
#include "ops/for_each_row.hpp"

namespace refocal {
namespace {

class ApplyGain final : public CountingStep {
 public:
  ApplyGain(Signature signature, std::size_t bin_axes) : CountingStep(std::move(signature)), bin_axes_(bin_axes) {}

  [[nodiscard]] std::optional<Term> term() const override {
    return filtered_spectrum(Term::input(0), Term::input(1), signature().outputs[0].dtype.scalar);
  }

 private:
  void enqueue(Stream& stream, const Launch& launch, Count* non_finite) const override {
    const Shape tile = shape_of(launch.domain);
    const Index bins = element_count(tile, tile.size() - bin_axes_, tile.size());
    const Index planes = element_count(shape_of(launch.inputs[1].region)) / bins;
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      using T = Complex<Real>;
      for_each_row(stream, element_count(tile) / bins, bins,
                   GainKernel<Real>{launch.inputs[0].as<T>(), launch.inputs[1].as<T>(), launch.outputs[0].as<T>(),
                                    planes, bins, non_finite});
    });
  }

  std::size_t bin_axes_;
};

}  // namespace

std::shared_ptr<const Step> make_apply_gain(const ArraySpec& spectra, const Shape& gains, std::size_t bin_axes) {
  REFOCAL_CHECK(spectra.dtype.complex && bin_axes <= spectra.rank() && bin_axes <= gains.size());
  const std::size_t batch_axes = spectra.rank() - bin_axes;
  Shape result = spectra.shape;
  result.resize(batch_axes);
  result.insert(result.end(), gains.begin(), gains.end());

  Signature signature = Signature::elementwise("multiply", result, spectra.dtype);
  signature.inputs.assign(2, {});
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    if (axis < batch_axes || axis >= result.size() - bin_axes) signature.inputs[0].push_back({.follows = axis});
    if (axis >= batch_axes) signature.inputs[1].push_back({.follows = axis});
  }
  signature.position_free = true;
  return std::make_shared<ApplyGain>(std::move(signature), bin_axes);
}

}  // namespace refocal
