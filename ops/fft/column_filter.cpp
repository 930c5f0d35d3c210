#include "ops/fft/column_filter.hpp"

#include <algorithm>

#include "engine/backends/cpu/stream.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "ops/counting_step.hpp"
#include "ops/elementwise/spectrum_terms.hpp"
#include "ops/fft/fused_fft.hpp"

namespace refocal {
namespace {

class ColumnFilter final : public CountingStep {
 public:
  using CountingStep::CountingStep;

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return element_count(tile) == 0 ? 0 : layout(tile).work_bytes();
  }

  [[nodiscard]] std::optional<Term> term() const override {
    const std::size_t axis = signature().domain.size() - 2;
    const Index size = signature().domain[axis].extent;
    Term spectrum{Term::Transform{axis, size}, {Term::input(0)}};
    return Term{Term::Transform{.axis = axis, .size = size, .inverse = true},
                {filtered_spectrum(std::move(spectrum), Term::input(1), Scalar::float32)}};
  }

 private:
  static FftLayout layout(const Shape& tile) {
    return {FftKind::forward, Scalar::float32, element_count(tile, 0, tile.size() - 2), {tile.end()[-2]}, tile.back()};
  }

  void enqueue(Stream& stream, const Launch& launch, Count* non_finite) const override {
    const FftLayout fft = layout(shape_of(launch.domain));
    const cuda::FilteredColumns call{fft.outer,
                                     fft.inner,
                                     fft.sizes[0],
                                     launch.inputs[0].as<Complex<float>>(),
                                     launch.inputs[1].as<Complex<float>>(),
                                     launch.outputs[0].as<Complex<float>>(),
                                     non_finite};
    if constexpr (kBuiltWithCuda) {
      if (stream.backend() == Backend::cuda) return cuda::filter(stream, call);
    }
    auto& queue = dynamic_cast<cpu::Stream&>(stream);
    queue.filter(fft, launch.inputs[0].data, launch.inputs[1].data, launch.outputs[0].data, launch.scratch);
    queue.post([call](Executor&) {
      for (Index frame = 0; frame < call.outer; ++frame) {
        const std::span first_row(call.to + frame * call.size * call.inner, call.inner);
        if (!std::ranges::all_of(first_row, is_finite<Complex<float>>)) add_atomically(*call.non_finite, 1);
      }
    });
  }
};

}  // namespace

bool suits_column_filter(const ArraySpec& array) {
  return array.dtype == DType{Scalar::float32, true} && array.rank() >= 2 &&
         cuda::holds_columns_in_registers(array.shape.end()[-2]);
}

std::shared_ptr<const Step> make_column_filter(const ArraySpec& array) {
  REFOCAL_CHECK(suits_column_filter(array));
  const std::size_t axis = array.rank() - 2;
  Signature signature =
      Signature::elementwise(text("FFT {}, multiply, inverse FFT", array.shape[axis]), array.shape, array.dtype);
  signature.domain[axis].divisible = false;
  signature.inputs.push_back({{.follows = axis + 1}, {.follows = axis}});
  signature.position_free = true;
  return std::make_shared<ColumnFilter>(std::move(signature));
}

}  // namespace refocal
