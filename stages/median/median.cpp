#include "stages/median/median.hpp"

#include "engine/core/text.hpp"
#include "pipeline/box_option.hpp"
#include "pipeline/options/boundary_option.hpp"
#include "stages/median/call.hpp"
#include "stages/median/large_window.hpp"
#include "stages/median/small_window.hpp"

namespace refocal {
namespace median {
namespace {

StageResult lower_median(const Variable& input, const Options& options, GraphBuilder& builder) {
  if (const DType dtype = builder.spec(input.array).dtype; dtype.complex)
    options.all().fail(
        text(R"x(median needs real input, not {}; put a map with expr = "abs(x)" before it)x", dtype.name()));
  const Value& size = options["size"];
  const Shape sides = read_box_sides(size, input, builder);
  for (Index samples = 1; const Index side : sides) {
    if (side > kMaxWindow / samples)
      size.fail(text("a window of {} is beyond the limit of {} samples", size.origin.show(sides), kMaxWindow));
    samples *= side;
  }
  const Value* const given = options.find("threshold");
  if (given != nullptr && given->number < 0) given->refuse("0 or more");
  const double threshold = given != nullptr ? given->number : kNoThreshold;

  const ArrayId samples = builder.to_working(input.array);
  const ArraySpec spec = builder.spec(samples);
  const Boundary boundary = read_boundary(options);
  if (spec.elements() == 0) return {samples, input.axes};
  if (is_small(sides))
    return {builder.apply(make_small_median(spec, sides, boundary, threshold), {samples}), input.axes};
  return {add_large_median(builder.graph, samples, sides, boundary, threshold), input.axes};
}

}  // namespace
}  // namespace median

StageType median_stage() {
  return {
      .type = "median",
      .group = "Filtering",
      .summary = "Replaces each sample by the median of its neighbourhood, which removes spikes and keeps edges.",
      .help =
          "A window with an even number of samples gives the higher of its two middle values. NaN counts as the "
          "largest value, and never spreads to its neighbours.",
      .input = "a real array",
      .options =
          {
              box_option("size", "the size of the window, in samples"),
              boundary_option(Boundary::symmetric, "how the data [continues beyond its edges](index.md#boundaries)"),
              {.name = "threshold",
               .kind = Option::Kind::number,
               .help = "if given, only the samples that differ from their median by more than this are replaced, such "
                       "as hot pixels. Default: all samples are replaced",
               .takes_any_unit = true},
          },
      .positional = {"size"},
      .example = {"size = 3\n"},
      .see_also = {"convolve", "reduce"},
      .lower = median::lower_median,
      .keeps_values = true,
  };
}

}  // namespace refocal
