#include "ops/elementwise/cast.hpp"

#include "engine/fusion/type_name.hpp"
#include "ops/device_counter.hpp"
#include "ops/elementwise/by_parts.hpp"
#include "ops/elementwise/cast_kernel.hpp"
#include "ops/elementwise/convert.hpp"
#include "ops/for_each_row.hpp"

namespace refocal {
namespace {

constexpr std::string_view kCastMath =
#include "cast_math.inc"
    ;

/// To float16 or an integer type, from a working type or a 64-bit integer.
class Cast final : public Step {
 public:
  Cast(Signature signature, DType stored, Saturation saturation)
      : Step(std::move(signature)), stored_(stored), saturation_(saturation) {}

  [[nodiscard]] Index constant_bytes() const override { return 2 * kBufferAlignment; }

  [[nodiscard]] std::optional<Term> term() const override {
    Term::Formula formula{
        .result = signature().outputs[0].dtype, .headers = {kCastMath}, .counters = {kNanToZero}, .size = 12};
    if (saturation_ == Saturation::reported) {
      formula.counters.push_back(out_of_range_name());
    } else {
      formula.body = "unsigned count1 = 0; ";
    }
    formula.body += text("return cast_counting<{}>(x, count1, count0);", type_name({formula.result.scalar}));
    return by_parts(std::move(formula), stored_);
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<Prepared>(*this, device);
  }

 private:
  [[nodiscard]] std::string_view out_of_range_name() const {
    return signature().outputs[0].dtype.scalar == Scalar::float16 ? kOverflowed : kSaturated;
  }

  class Prepared final : public Operation {
   public:
    Prepared(const Cast& step, Device& device)
        : step_(step), wanted_(step.signature().outputs[0].dtype.scalar), out_of_range_(device), zeroed_(device) {}

    void enqueue(Stream& stream, const Launch& launch) override {
      const DType stored = step_.stored_;
      const Index scalars = element_count(shape_of(launch.domain)) * (stored.complex ? 2 : 1);
      const auto cast_from = [&]<class From>(From) {
        for_each_row(stream, 1, scalars,
                     CastKernel<From>{wanted_, launch.inputs[0].as<From>(), launch.outputs[0].data,
                                      out_of_range_.address(), zeroed_.address()});
      };
      if (stored.scalar == Scalar::int64) return cast_from(std::int64_t{});
      if (stored.scalar == Scalar::uint64) return cast_from(std::uint64_t{});
      visit_precision(stored.scalar, cast_from);
    }

    void conclude(Diagnostics& diagnostics) override {
      if (const Index count = out_of_range_.take(); step_.saturation_ == Saturation::reported)
        diagnostics.add(step_.out_of_range_name(), count);
      diagnostics.add(kNanToZero, zeroed_.take());
    }

   private:
    const Cast& step_;
    Scalar wanted_;
    DeviceCounter out_of_range_;
    DeviceCounter zeroed_;
  };

  DType stored_;
  Saturation saturation_;
};

/// The type, of those that Cast reads, that holds each value of this one exactly.
Scalar widened(Scalar stored) {
  if (is_64_bit_integer(stored)) return stored;
  return fits_single(stored) ? Scalar::float32 : Scalar::float64;
}

}  // namespace

ArrayId add_cast(Graph& graph, ArrayId array, Scalar from, Scalar to, Saturation saturation) {
  const ArraySpec input{graph.arrays[array].shape, {from, graph.arrays[array].dtype.complex}};
  const DType result{to, input.dtype.complex};
  if (is_working(to)) return graph.apply(make_convert(input, result), array);
  const DType exact{widened(from), result.complex};
  if (exact != input.dtype) array = graph.apply(make_convert(input, exact), array);
  Signature signature = Signature::elementwise("cast to " + result.name(), input.shape, result);
  signature.position_free = true;
  return graph.apply(std::make_shared<Cast>(std::move(signature), exact, saturation), array);
}

}  // namespace refocal
