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
    if (!extension_.carrier_entry) return 0;
    return carved_bytes(2 * outer_of(tile) * inner_of(tile) * signature().outputs[0].dtype.bytes());
  }

 private:
  static Signature signature_for(const ArraySpec& input, const Extension& extension) {
    Signature signature = Signature::elementwise(text("extend to {}", extension.size), input.shape, input.dtype);
    signature.domain[extension.axis] = {.extent = extension.size, .divisible = false};
    signature.inputs[0][extension.axis] = {};
    if (extension.carrier_entry) signature.inputs.push_back({AxisUse{}});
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
      T* levels = nullptr;
      if (extension_.carrier_entry) {
        std::span<std::byte> scratch = launch.scratch;
        carrier = launch.inputs[1].as<double>() + *extension_.carrier_entry;
        levels = carve<T>(scratch, 2 * outer * inner);
        for_each_row(stream, 2 * outer, inner,
                     EndLevelKernel<Real>{samples_, inner, extension_.level_samples, from, levels});
      }
      for_each_row(stream, inner == 1 ? outer : outer * size, inner == 1 ? size : inner,
                   ExtendKernel<Real>{samples_, size, inner, extension_.boundary, carrier, levels, from,
                                      launch.outputs[0].as<T>()});
    });
  }

  Extension extension_;
  Index samples_;
};

}  // namespace

std::shared_ptr<const Step> make_extension(const ArraySpec& input, const Extension& extension) {
  const Index samples = input.shape.at(extension.axis);
  REFOCAL_CHECK(input.dtype.complex && samples <= extension.size && extension.level_samples <= samples);
  return std::make_shared<Extend>(input, extension);
}

}  // namespace refocal
