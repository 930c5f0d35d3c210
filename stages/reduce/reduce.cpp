#include "stages/reduce/reduce.hpp"

#include "engine/core/text.hpp"
#include "ops/layout/rearrange.hpp"
#include "ops/reduce/reduce_step.hpp"
#include "pipeline/colour_check.hpp"
#include "pipeline/endless_axis.hpp"
#include "stages/reduce/of_stream.hpp"
#include "stages/reduce/statistics.hpp"

namespace refocal {
namespace {

constexpr Index kMaxDdof = Index{1} << 30;

ArrayId index_of_extreme(ArrayId array, const std::vector<std::size_t>& axes, const Options& options,
                         GraphBuilder& builder) {
  const Index base = as_integer(options["index_base"], 0, 1);
  const bool is_max = options["op"].is("argmax");
  const ArrayId samples = builder.without_rounding(array);
  const ArrayId extremes = builder.apply(
      make_reduction(is_max ? "max" : "min", is_max ? ReduceOp::max : ReduceOp::min, builder.spec(samples), axes),
      {samples});
  builder.graph.suggest_pass_boundary();
  const ArrayId indices = statistics::add_first_match(builder.graph, samples, extremes, axes, base);
  // In MATLAB, an integer index times a spacing would be rounded to an integer.
  return base == 1 ? builder.converted(indices, {Scalar::float64}) : indices;
}

ArrayId reduced(ArrayId array, const std::vector<std::size_t>& axes, const Options& options, GraphBuilder& builder) {
  const Value& op = options["op"];
  if (op.is("argmax") || op.is("argmin")) return index_of_extreme(array, axes, options, builder);
  const ArrayId samples = op.is("max") || op.is("min") ? builder.without_rounding(array) : builder.to_working(array);
  if (op.is("median")) return statistics::add_median(builder.graph, samples, axes);
  const std::optional<std::size_t> along_stream = endless_axis(samples, builder);
  const bool is_endless = along_stream && contains(axes, *along_stream);
  if (op.is("std")) {
    const Index ddof = as_integer(options["ddof"], 0, kMaxDdof);
    return is_endless ? statistics::add_stream_deviation(samples, axes, ddof, builder)
                      : statistics::add_standard_deviation(builder.graph, samples, axes, ddof);
  }
  const auto reduction = options.choice<ReduceOp>("op");
  if (is_endless) return statistics::add_stream_reduction(samples, reduction, axes, op.text, builder);
  return builder.apply(make_reduction(op.text, reduction, builder.spec(samples), axes), {samples});
}

StageResult lower_reduce(const Variable& input, const Options& options, GraphBuilder& builder) {
  const ArraySpec spec = builder.spec(input.array);
  const Value& op = options["op"];
  const std::vector<std::size_t> axes = as_axes(options["axes"], spec.rank());
  refuse_place_of_planes(options["axes"], input, builder);
  const bool needs_order = !op.is("sum") && !op.is("mean") && !op.is("std");
  if (spec.dtype.complex && needs_order) {
    op.fail(
        text(R"x({} needs real input, not {}; put a map with expr = "abs(x)" before it)x", op.text, spec.dtype.name()));
  }
  if (std::ranges::any_of(axes, [&](std::size_t axis) { return spec.shape[axis] == 0; })) {
    options["axes"].fail(text("axes names an empty axis of {}", op.origin.show(spec.shape)));
  }
  StageResult result{reduced(input.array, axes, options, builder)};
  builder.graph.suggest_pass_boundary();
  if (options["keepdims"].flag)
    return {builder.apply(make_insert_axes(builder.spec(result.array), axes), {result.array}), input.axes};
  for (const std::size_t axis : other_axes(axes, spec.rank())) result.axes.push_back(input.axes[axis]);
  return result;
}

}  // namespace

StageType reduce_stage() {
  using enum Option::Kind;
  return {
      .type = "reduce",
      .group = "Reshaping",
      .summary = "Takes the sum, mean, maximum, median or another statistic along some axes.",
      .result = "an array without those axes, unless `keepdims` is set",
      .options =
          {
              {.name = "op",
               .kind = choice,
               .help = R"(the statistic to compute. `"argmax"` and `"argmin"` give the index of the largest or )"
                       R"(smallest sample. Only `"sum"`, `"mean"` and `"std"` take complex input)",
               .required = true,
               .words = {"sum", "mean", "max", "min", "median", "std", "argmax", "argmin"}},
              {.name = "axes", .kind = axes, .help = "the axes to compute it over", .required = true},
              {.name = "keepdims",
               .kind = flag,
               .help = "keeps those axes, with length 1, so that a later `map` can combine the result with the input",
               .fallback = Value::of(false)},
              {.name = "ddof",
               .kind = number,
               .help = R"(for `"std"`, the sum of the n squared deviations is divided by n minus this number)",
               .fallback = Value::of(0.0),
               .matlab_fallback = Value::of(1.0)},
              {.name = "index_base",
               .kind = number,
               .help = R"(for `"argmax"` and `"argmin"`, the index of the first sample. Indices from 0 are int64, and )"
                       "indices from 1 are in double precision",
               .fallback = Value::of(0.0),
               .matlab_fallback = Value::of(1.0)},
          },
      .positional = {"op", "axes"},
      .example = {"op = \"mean\"\naxes = [0]\n"},
      .see_also = {"demean", "select"},
      .lower = lower_reduce,
  };
}

}  // namespace refocal
