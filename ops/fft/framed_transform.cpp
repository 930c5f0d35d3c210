#include "ops/fft/framed_transform.hpp"

#include "engine/core/text.hpp"
#include "ops/elementwise/spectrum_terms.hpp"
#include "ops/fft/fused_fft.hpp"
#include "ops/fft/line_map.hpp"
#include "ops/fft/transform_term.hpp"
#include "ops/for_each_row.hpp"
#include "ops/layout/reframe_kernel.hpp"
#include "ops/scratch.hpp"
#include "ops/stateless_step.hpp"

namespace refocal {
namespace {

class FramedTransform final : public StatelessStep {
 public:
  FramedTransform(Signature signature, std::size_t axis, FftKind kind, Index inputs, Index size)
      : StatelessStep(std::move(signature)), axis_(axis), kind_(kind), inputs_(inputs), size_(size) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    if (element_count(tile) == 0) return 0;
    const FftLayout fft = layout(tile);
    return fft.work_bytes() +
           (tile[axis_] < size_ ? carved_bytes(fft.outer * size_ * fft.inner * fft.complex_bytes()) : 0);
  }

  [[nodiscard]] std::optional<Term> term() const override {
    const Scalar precision = signature().outputs[0].dtype.scalar;
    const bool has_own_kernel = precision == Scalar::float32 && cuda::holds_columns_in_registers(size_);
    return framed_transform_term(Term::input(0), {axis_, size_, precision, kind_ == FftKind::inverse, !has_own_kernel},
                                 inputs_, signature().domain[axis_].extent);
  }

 private:
  [[nodiscard]] FftLayout layout(const Shape& tile) const {
    return {kind_,
            signature().outputs[0].dtype.scalar,
            element_count(tile, 0, axis_),
            {size_},
            element_count(tile, axis_ + 1, tile.size())};
  }

  void reserve(Device& device, const Shape& tile) const override { device.reserve(layout(tile)); }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const FftLayout fft = layout(shape_of(launch.domain));
    const Index outputs = launch.domain[axis_].size;
    if constexpr (kBuiltWithCuda) {
      if (stream.backend() == Backend::cuda && fft.precision == Scalar::float32 &&
          cuda::try_fused(stream, cuda::FusedColumns{kind_ == FftKind::inverse, fft.outer, fft.inner, inputs_, size_,
                                                     outputs, launch.inputs[0].as<Complex<float>>(),
                                                     launch.outputs[0].as<Complex<float>>()})) {
        return;
      }
    }
    visit_precision(fft.precision, [&]<class Real>(Real) {
      using T = Complex<Real>;
      const auto copy = [&](const T* from, Index from_size, T* to, Index to_size) {
        for_each_row(stream, fft.outer, to_size * fft.inner,
                     PrefixKernel<T>{from, from_size * fft.inner, to, to_size * fft.inner});
      };
      std::span<std::byte> scratch = launch.scratch;
      T* const result = launch.outputs[0].as<T>();
      T* const frame = outputs < size_ ? carve<T>(scratch, fft.outer * size_ * fft.inner) : result;
      const T* const samples = inputs_ < size_ ? frame : launch.inputs[0].as<T>();
      if (inputs_ < size_) copy(launch.inputs[0].as<T>(), inputs_, frame, size_);
      stream.transform(fft, reinterpret_cast<const std::byte*>(samples), reinterpret_cast<std::byte*>(frame), scratch);
      if (outputs < size_) copy(frame, size_, result, outputs);
    });
  }

  std::size_t axis_;
  FftKind kind_;
  Index inputs_;
  Index size_;
};

/// Takes a line's first `kept` samples, and zeros after them.
LineMap::Section leading_samples(Index kept, Index size, std::optional<FftKind> then) {
  const auto gather = [kept](std::span<Gather> gathers) {
    for (Index i = 0; i < kept; ++i) gathers[i].source = i;
  };
  return {size, gather, then};
}

}  // namespace

std::shared_ptr<const Step> make_framed_transform(const ArraySpec& input, std::size_t axis, FftKind kind, Index size,
                                                  Index outputs) {
  const Index inputs = input.shape.at(axis);
  REFOCAL_CHECK(input.dtype.complex && inputs <= size && outputs <= size);
  const std::string name =
      text("{}FFT {}, from {} to {}", kind == FftKind::inverse ? "inverse " : "", size, inputs, outputs);
  Signature signature = Signature::elementwise(name, input.shape, input.dtype);
  signature.domain[axis] = {.extent = outputs, .divisible = false};
  signature.inputs[0][axis] = {};
  signature.position_free = true;
  return std::make_shared<FramedTransform>(std::move(signature), axis, kind, inputs, size);
}

std::shared_ptr<const Step> make_framed_rows(std::string name, const ArraySpec& input, FftKind kind, Index size,
                                             Index outputs) {
  const Index inputs = input.shape.back();
  LineMap map{input.dtype, {leading_samples(inputs, size, kind)}};
  if (outputs < size) map.sections.push_back(leading_samples(outputs, outputs, std::nullopt));
  Term samples = Term::input(0);
  if (!input.dtype.complex)
    samples = {Term::Formula{input.dtype.as_complex(), "return {x0, 0};"}, {std::move(samples)}};
  const Term::Transform transform{input.rank() - 1, size, input.dtype.scalar, kind == FftKind::inverse};
  // A NaN or Inf reaches every bin, so it is looked for on the side that has fewer numbers.
  if (inputs <= outputs) samples = checked_spectrum(std::move(samples), transform.precision);
  Term term = framed_transform_term(std::move(samples), transform, inputs, outputs);
  if (inputs > outputs) term = checked_spectrum(std::move(term), transform.precision);
  return make_line_step(std::move(name), input, {std::move(map)}, std::move(term));
}

}  // namespace refocal
