#include "ops/fft/real_transform.hpp"

#include "engine/core/text.hpp"
#include "ops/fft/line_map.hpp"
#include "ops/fft/transform_term.hpp"
#include "ops/for_each_row.hpp"
#include "ops/layout/reframe_kernel.hpp"
#include "ops/scratch.hpp"
#include "ops/stateless_step.hpp"

namespace refocal {
namespace {

class RealTransform final : public StatelessStep {
 public:
  RealTransform(Signature signature, Index inputs, Index size)
      : StatelessStep(std::move(signature)), inputs_(inputs), size_(size) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    if (element_count(tile) == 0) return 0;
    const FftLayout fft = layout(tile);
    return fft.work_bytes() + carved_bytes(fft.outer * size_ * fft.complex_bytes() / 2);
  }

  /// A generated kernel transforms complex numbers, which is twice the arithmetic. So it pays only with neighbours.
  [[nodiscard]] std::optional<Term> term() const override {
    const DType type = signature().outputs[0].dtype;
    const Term::Transform transform{signature().domain.size() - 1, size_, type.scalar, false, false};
    return framed_transform_term({Term::Formula{type, "return {x0, 0};"}, {Term::input(0)}}, transform, inputs_,
                                 size_ / 2 + 1);
  }

 private:
  [[nodiscard]] FftLayout layout(const Shape& tile) const {
    return {FftKind::real_to_complex,
            signature().outputs[0].dtype.scalar,
            element_count(tile, 0, tile.size() - 1),
            {size_}};
  }

  void reserve(Device& device, const Shape& tile) const override { device.reserve(layout(tile)); }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const FftLayout fft = layout(shape_of(launch.domain));
    const std::byte* samples = launch.inputs[0].data;
    std::span<std::byte> scratch = launch.scratch;
    // cuFFT wants real rows aligned as complex ones, which a caller's array need not be.
    if (inputs_ < size_ || reinterpret_cast<Index>(samples) % fft.complex_bytes() != 0) {
      visit_precision(fft.precision, [&]<class Real>(Real) {
        Real* const padded = carve<Real>(scratch, fft.outer * size_);
        for_each_row(stream, fft.outer, size_, PrefixKernel<Real>{launch.inputs[0].as<Real>(), inputs_, padded, size_});
        samples = reinterpret_cast<const std::byte*>(padded);
      });
    }
    stream.transform(fft, samples, launch.outputs[0].data, scratch);
  }

  Index inputs_;
  Index size_;
};

}  // namespace

std::shared_ptr<const Step> make_real_transform(const ArraySpec& input, Index size) {
  REFOCAL_CHECK(!input.dtype.complex && is_working(input.dtype.scalar) && size % 2 == 0 && input.shape.back() <= size);
  Signature signature = line_signature(text("real FFT {}", size), input, size / 2 + 1);
  signature.position_free = true;
  return std::make_shared<RealTransform>(std::move(signature), input.shape.back(), size);
}

}  // namespace refocal
