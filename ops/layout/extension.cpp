#include "ops/layout/extension.hpp"

#include "engine/core/text.hpp"
#include "ops/for_each_row.hpp"
#include "ops/layout/extension_kernels.hpp"
#include "ops/scratch.hpp"
#include "ops/stateless_step.hpp"

namespace refocal {
namespace {

class Extend final : public StatelessStep {
 public:
  Extend(const ArraySpec& input, const Extension& extension)
      : StatelessStep(signature_for(input, extension)), extension_(extension), samples_(input.shape[extension.axis]) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    if (!extension_.carrier) return 0;
    const Index fit_bytes = 2 * signature().outputs[0].dtype.bytes();
    return carved_bytes(2 * outer_of(tile) * inner_of(tile) * fit_bytes);
  }

 private:
  static Signature signature_for(const ArraySpec& input, const Extension& extension) {
    Signature signature = Signature::elementwise(text("extend to {}", extension.size), input.shape, input.dtype);
    signature.domain[extension.axis] = {.extent = extension.size, .divisible = false};
    signature.inputs[0][extension.axis] = {};
    if (extension.carrier) signature.inputs.push_back({AxisUse{}});
    signature.position_free = true;
    return signature;
  }

  [[nodiscard]] Index outer_of(const Shape& tile) const { return element_count(tile, 0, extension_.axis); }
  [[nodiscard]] Index inner_of(const Shape& tile) const {
    return element_count(tile, extension_.axis + 1, tile.size());
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Shape tile = shape_of(launch.domain);
    const Index outer = outer_of(tile);
    const Index inner = inner_of(tile);
    const Index size = extension_.size;
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      using T = Complex<Real>;
      const T* const from = launch.inputs[0].as<T>();
      const double* carrier = nullptr;
      EndFit<Real>* fits = nullptr;
      if (extension_.carrier) {
        std::span<std::byte> scratch = launch.scratch;
        const double* const frequencies = launch.inputs[1].as<double>();
        carrier = frequencies + extension_.carrier->entry;
        fits = carve<EndFit<Real>>(scratch, 2 * outer * inner);
        for_each_row(stream, 2 * outer, inner,
                     EndFitKernel<Real>{samples_, inner, *extension_.carrier, frequencies, from, fits});
      }
      for_each_row(stream, inner == 1 ? outer : outer * size, inner == 1 ? size : inner,
                   ExtendKernel<Real>{samples_, size, inner, extension_.boundary, carrier, fits, from,
                                      launch.outputs[0].as<T>()});
    });
  }

  Extension extension_;
  Index samples_;
};

}  // namespace

std::shared_ptr<const Step> make_extension(const ArraySpec& input, const Extension& extension) {
  REFOCAL_CHECK(input.dtype.complex && input.shape.at(extension.axis) <= extension.size);
  return std::make_shared<Extend>(input, extension);
}

}  // namespace refocal
