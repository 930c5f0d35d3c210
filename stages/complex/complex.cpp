#include "stages/complex/complex.hpp"

#include "engine/core/text.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/elementwise/convert.hpp"
#include "ops/layout/rearrange.hpp"
#include "pipeline/working_axis.hpp"

namespace refocal {
namespace {

StageResult lower_complex(const Variable& input, const Options& options, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(input.array);
  const Value& given = options["axis"];
  const std::vector<std::size_t> axes = as_axes_of(given, spec.shape);
  if (axes.size() != 1) given.refuse("one axis");
  if (spec.dtype.complex) given.fail(text("complex needs real input, not {}", spec.dtype.name()));
  if (spec.shape[axes[0]] != 2) {
    given.fail(text("axis must have length 2, but has {} in {}", spec.shape[axes[0]], given.origin.show(spec.shape)));
  }
  ArrayId parts = builder.without_rounding(input.array);
  if (options["conjugate"].flag) {
    // An integer type does not hold the negative of each of its values.
    if (builder.keeps_integers(parts)) parts = builder.apply(make_exact_convert(spec), {parts});
    const ArrayId signs =
        builder.converted(builder.add_constant({{2}, {Scalar::float64}}, {1, -1}), builder.spec(parts).dtype);
    parts = builder.apply(make_combine("conjugate", Combination::multiply, builder.spec(parts), axes), {parts, signs});
  }
  const ArrayId joined = builder.apply(make_join_parts(builder.spec(parts), axes[0]), {parts});
  std::vector<Axis> kept = input.axes;
  kept.erase(kept.begin() + static_cast<Index>(axes[0]));
  return {builder.without_rounding(joined), std::move(kept)};
}

}  // namespace

StageType complex_stage() {
  using enum Option::Kind;
  return {
      .type = "complex",
      .group = "Reshaping",
      .summary = "Makes complex numbers from real and imaginary parts, such as I and Q.",
      .input = "a real array that has the two parts along an axis of length 2",
      .result = "complex, and without that axis",
      .options =
          {
              {.name = "axis",
               .kind = axes,
               .help = "the axis that holds the real part and then the imaginary part",
               .fallback = Value::of(-1.0)},
              {.name = "conjugate",
               .kind = flag,
               .help = "changes the sign of the imaginary part",
               .fallback = Value::of(false)},
          },
      .positional = {"axis"},
      .example = {"axis = 0\n", {2, 16, 512}},
      .see_also = {"demodulate"},
      .lower = lower_complex,
      .keeps_values = true,
  };
}

}  // namespace refocal
