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
      "Values halfway between two integers are rounded away from zero. A warning tells you how many values were out of "
      "the new type's range, and how many NaNs became 0.";
  return {
      .type = "cast",
      .group = "Arithmetic and conversion",
      .summary = "Converts to another numeric type, rounding and saturating as MATLAB does.",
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
               .help = "the type to convert to. Complex data stays complex",
               .required = true,
               .words = type_words()},
              {.name = "from",
               .kind = choice,
               .help = R"(with `"float16"`, uint16 input is read as the bits of half-precision numbers. This is for )"
                       "programs that have no such type",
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
