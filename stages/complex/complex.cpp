#include "stages/complex/complex.hpp"

#include "engine/core/text.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/elementwise/convert.hpp"
#include "ops/layout/rearrange.hpp"
#include "pipeline/working_axis.hpp"

namespace refocal {
namespace {

void lower_complex(const Options& options, ArrayLoader& /*loader*/, GraphBuilder& builder) {
  const ArraySpec input = builder.spec();
  const Value& given = options["axis"];
  const std::vector<std::size_t> axes = as_axes_of(given, input.shape);
  if (axes.size() != 1) given.refuse("one axis");
  if (input.dtype.complex) given.fail(text("complex needs real input, not {}", input.dtype.name()));
  if (input.shape[axes[0]] != 2) {
    given.fail(text("axis must have length 2, but has {} in {}", input.shape[axes[0]], given.origin.show(input.shape)));
  }
  builder.convert_without_rounding();
  if (options["conjugate"].flag) {
    // An integer type does not hold the negative of each of its values.
    if (builder.keeps_integers()) builder.apply(make_exact_convert(input));
    const ArrayId signs =
        builder.converted(builder.add_constant({{2}, {Scalar::float64}}, {1, -1}), builder.spec().dtype);
    builder.apply(make_combine("conjugate", Combination::multiply, builder.spec(), axes), {signs});
  }
  builder.apply(make_join_parts(builder.spec(), axes[0]));
  builder.convert_without_rounding();
  builder.axes.erase(builder.axes.begin() + static_cast<Index>(axes[0]));
}

}  // namespace

StageType complex_stage() {
  using enum Option::Kind;
  return {
      .type = "complex",
      .summary = "Makes an axis of length 2, such as I and Q, the real and imaginary parts.",
      .options =
          {
              {.name = "axis", .kind = axes, .help = "the one that holds the parts", .fallback = Value::of(-1.0)},
              {.name = "conjugate", .kind = flag, .help = "negates the imaginary part", .fallback = Value::of(false)},
          },
      .example = "axis = 0\n",
      .lower = lower_complex,
      .keeps_values = true,
  };
}

}  // namespace refocal
