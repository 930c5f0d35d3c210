#include "stages/unwrap/unwrap.hpp"

#include "engine/core/text.hpp"
#include "pipeline/colour_check.hpp"
#include "pipeline/formula.hpp"
#include "stages/unwrap/least_squares.hpp"
#include "stages/unwrap/lines.hpp"

namespace refocal {
namespace {

constexpr Index kDefaultIterations = 8;
constexpr Index kMaxIterations = 1000;

/// Gives them in ascending order, and without those that have only one sample.
std::vector<std::size_t> axes_to_unwrap(const Variable& input, const Options& options, const GraphBuilder& builder) {
  const Shape shape = builder.spec(input.array).shape;
  std::vector<std::size_t> axes;
  if (const Value* const given = options.find("axes")) {
    refuse_colour_in(*given, input, builder);
    axes = as_axes(*given, shape.size());
    if (axes.size() > 3) given->refuse("one to three axes");
  } else {
    refuse_colour_last(options.all(), input, builder);
    for (std::size_t axis = shape.size(); axis-- > 0 && axes.size() < 2;) axes.push_back(axis);
  }
  std::erase_if(axes, [&](std::size_t axis) { return shape[axis] == 1; });
  std::ranges::sort(axes);
  return axes;
}

StageResult lower_unwrap(const Variable& input, const Options& options, GraphBuilder& builder) {
  const std::vector<std::size_t> axes = axes_to_unwrap(input, options, builder);
  ArrayId phases = builder.to_working(input.array);
  if (builder.spec(phases).dtype.complex) phases = add_formula(builder, "where(abs(x) < Inf, angle(x), NaN)", phases);
  const ArraySpec spec = builder.spec(phases);
  if (axes.empty() || spec.elements() == 0) return {phases, input.axes};
  if (axes.size() == 1) return {builder.apply(make_unwrap_lines(spec, axes.front()), {phases}), input.axes};
  const Value* const iterations = options.find("iterations");
  const Index rounds = iterations != nullptr ? static_cast<Index>(iterations->number) : kDefaultIterations;
  return {add_least_squares_unwrap(builder, phases, axes, rounds), input.axes};
}

}  // namespace

StageType unwrap_stage() {
  using enum Option::Kind;
  return {
      .type = "unwrap",
      .group = "Filtering",
      .summary = "Unwraps a phase, by adding multiples of 2 pi so that it has no jumps.",
      .help =
          "Along one axis, it makes each step between neighbours smaller than pi. Over two or three axes, it finds the "
          "multiples by a least-squares fit. The first sample keeps its value, and a NaN stays where it is.",
      .input = "phases in radians, or complex numbers, whose angle it then uses",
      .result = "real, and of the input's shape",
      .options = {{.name = "axes",
                   .kind = axes,
                   .help = "the one, two or three axes to unwrap over. Default: the last two",
                   .matlab_help = "the one, two or three dimensions to unwrap over. Default: the first two"},
                  {.name = "iterations",
                   .kind = count,
                   .help = text("the number of iterations of the fit over two or three axes. If the data has no NaN, 1 "
                                "is enough. Default: {}",
                                kDefaultIterations),
                   .max = kMaxIterations}},
      .positional = {"axes"},
      .example = {"axes = [-2, -1]\n"},
      .see_also = {"demodulate"},
      .lower = lower_unwrap,
  };
}

}  // namespace refocal
