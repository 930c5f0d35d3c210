#include "stages/cast/cast.hpp"

#include "engine/core/text.hpp"
#include "ops/counters.hpp"
#include "ops/elementwise/cast.hpp"
#include "pipeline/options/type_option.hpp"

namespace refocal {
namespace {

StageResult lower_cast(const Variable& input, const Options& options, GraphBuilder& builder) {
  DType from = builder.spec(input.array).dtype;
  if (options["from"].is("float16")) {
    if (from.scalar != Scalar::uint16 && from.scalar != Scalar::float16)
      options["from"].fail(text(R"(from = "float16" reads the bits of uint16, but the input is {})", from.name()));
    from.scalar = Scalar::float16;
  }
  return {add_cast(builder.graph, input.array, from.scalar, as_scalar(options["to"]), Saturation::reported),
          input.axes};
}

}  // namespace

StageType cast_stage() {
  using enum Option::Kind;
  const std::string help =
      "Halves are rounded away from zero. A warning counts the values that saturate or become Inf, and the NaNs that "
      "become 0.";
  return {
      .type = "cast",
      .group = "Each element",
      .summary = "Changes the type, rounding and saturating as MATLAB does.",
      .help = help,
      .matlab_help =
          help + R"( MATLAB has no float16, so its bits come as uint16, and `from = "float16"` reads those.)",
      .counters =
          {
              {kSaturated, "value",
               "a cast saturated {} beyond the integer type's range; take a wider type, or rescale"},
              {kNanToZero, "NaN", "a cast to an integer type turned {} into 0"},
              {kOverflowed, "finite value",
               "a cast to a narrower type turned {} into Inf; take a wider type or precision, or scale the data down"},
          },
      .options =
          {
              {.name = "to",
               .kind = choice,
               .help = "the result's type. Complex data stays complex",
               .required = true,
               .words = type_words()},
              {.name = "from",
               .kind = choice,
               .help =
                   R"(`"float16"` takes uint16 input for the bits of half-precision numbers, for hosts that lack the type)",
               .words = {"auto", "float16"}},
          },
      .positional = {"to"},
      .example = {"to = \"float16\"\n"},
      .see_also = {"rescale"},
      .lower = lower_cast,
      .keeps_values = true,
  };
}

}  // namespace refocal
