#include "ops/elementwise/convert.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/fusion/type_name.hpp"
#include "ops/counting_step.hpp"
#include "ops/elementwise/by_parts.hpp"
#include "ops/elementwise/convert_kernel.hpp"
#include "ops/for_each_row.hpp"
#include "ops/stateless_step.hpp"

namespace refocal {
namespace {

constexpr std::string_view kConvertMath =
#include "convert_math.inc"
    ;

Signature conversion_signature(const ArraySpec& input, DType result) {
  REFOCAL_CHECK(is_working(result.scalar) && (result.complex || !input.dtype.complex));
  Signature signature = Signature::elementwise("convert to " + result.name(), input.shape, result);
  signature.position_free = true;
  return signature;
}

void enqueue_conversion(Stream& stream, const Launch& launch, DType stored, DType result, Count* lost) {
  const Index scalars = element_count(shape_of(launch.domain)) * (stored.complex ? 2 : 1);
  visit_precision(result.scalar, [&]<class Real>(Real) {
    for_each_row(stream, 1, scalars,
                 ConvertKernel<Real>{stored.scalar, result.complex && !stored.complex, launch.inputs[0].data,
                                     launch.outputs[0].as<Real>(), lost});
  });
}

class Convert final : public StatelessStep {
 public:
  Convert(const ArraySpec& input, DType result)
      : StatelessStep(conversion_signature(input, result)), stored_(input.dtype) {}

  [[nodiscard]] std::optional<Term> term() const override {
    const DType result = signature().outputs[0].dtype;
    return by_parts({result, text("return static_cast<{}>(x);", type_name({result.scalar}))}, stored_);
  }

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    enqueue_conversion(stream, launch, stored_, signature().outputs[0].dtype, nullptr);
  }

  DType stored_;
};

/// Reports the values that the result cannot hold.
class CheckedConvert final : public CountingStep {
 public:
  CheckedConvert(const ArraySpec& input, DType result)
      : CountingStep(conversion_signature(input, result)), stored_(input.dtype) {}

  /// A formula can count, but it cannot fail the run.
  [[nodiscard]] std::optional<Term> term() const override {
    if (stored_.scalar != Scalar::float64) return std::nullopt;
    return by_parts({.result = signature().outputs[0].dtype,
                     .body = "count0 += is_lost_as<float>(x); return static_cast<float>(x);",
                     .headers = {kConvertMath},
                     .counters = {kOverflowed}},
                    stored_);
  }

 private:
  void enqueue(Stream& stream, const Launch& launch, Count* lost) const override {
    enqueue_conversion(stream, launch, stored_, signature().outputs[0].dtype, lost);
  }

  void report(Diagnostics& diagnostics, Index count) const override {
    if (stored_.scalar == Scalar::float64) return diagnostics.add(kOverflowed, count);
    diagnostics.fault = text(R"(complex128 would round {} of {}; set precision = "double" to allow that)",
                             counted(count, "value"), DType{stored_.scalar}.name());
  }

  DType stored_;
};

}  // namespace

std::shared_ptr<const Step> make_convert(const ArraySpec& input, DType result) {
  if (input.dtype.scalar == Scalar::float64 && result.scalar == Scalar::float32)
    return std::make_shared<CheckedConvert>(input, result);
  return std::make_shared<Convert>(input, result);
}

std::shared_ptr<const Step> make_exact_convert(const ArraySpec& input) {
  REFOCAL_CHECK(is_64_bit_integer(input.dtype.scalar));
  return std::make_shared<CheckedConvert>(input, DType{Scalar::float64, input.dtype.complex});
}

bool fits_single(Scalar stored) { return stored == Scalar::float32 || DType{stored}.bytes() <= 2; }

}  // namespace refocal
