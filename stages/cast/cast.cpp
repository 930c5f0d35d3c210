#include "stages/cast/cast.hpp"

#include "engine/core/text.hpp"
#include "ops/device_counter.hpp"
#include "ops/elementwise/convert.hpp"
#include "ops/for_each_row.hpp"
#include "stages/cast/cast_kernel.hpp"

namespace refocal {
namespace {

/// To float16 or an integer type, from a working type or a 64-bit integer.
class Cast final : public Step {
 public:
  Cast(Signature signature, DType stored, Saturation saturation)
      : Step(std::move(signature)), stored_(stored), saturation_(saturation) {}

  [[nodiscard]] Index constant_bytes() const override { return 2 * kBufferAlignment; }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<Prepared>(*this, device);
  }

 private:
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
        diagnostics.add(wanted_ == Scalar::float16 ? kOverflowed : kSaturated, count);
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

void lower_cast(const Options& options, ArrayLoader& /*loader*/, GraphBuilder& builder) {
  ArraySpec input = builder.spec();
  if (options["from"].is("float16")) {
    if (input.dtype.scalar != Scalar::uint16 && input.dtype.scalar != Scalar::float16) {
      options["from"].fail(
          text(R"(from = "float16" reads the bits of uint16, but the input is {})", input.dtype.name()));
    }
    input.dtype.scalar = Scalar::float16;
  }
  cast(builder, input, static_cast<Scalar>(1 + options.choice<int>("to")), Saturation::reported);
}

}  // namespace

std::vector<std::string> cast_type_names() {
  std::vector<std::string> names;
  for (int scalar = 1; scalar <= static_cast<int>(Scalar::float64); ++scalar) {
    names.push_back(DType{static_cast<Scalar>(scalar)}.name());
  }
  return names;
}

void cast(GraphBuilder& builder, const ArraySpec& input, Scalar to, Saturation saturation) {
  const DType result{to, input.dtype.complex};
  const DType exact{is_working(result.scalar) ? result.scalar : widened(input.dtype.scalar), result.complex};
  if (exact != input.dtype || is_working(result.scalar)) builder.apply(make_convert(input, exact));
  if (is_working(result.scalar)) return;
  Signature signature = Signature::elementwise("cast to " + result.name(), input.shape, result);
  signature.position_free = true;
  builder.apply(std::make_shared<Cast>(std::move(signature), exact, saturation));
}

StageType cast_stage() {
  using enum Option::Kind;
  return {
      .type = "cast",
      .summary = "Changes the type, rounding and saturating as MATLAB does.",
      .options =
          {
              {.name = "to", .kind = choice, .help = "the result's type", .required = true, .words = cast_type_names()},
              {.name = "from",
               .kind = choice,
               .help = "float16 takes uint16 input for the bits of half-precision numbers",
               .words = {"auto", "float16"}},
          },
      .example = "to = \"float16\"\n",
      .lower = lower_cast,
      .keeps_values = true,
  };
}

}  // namespace refocal
