#include "stages/reduce/of_stream.hpp"

#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "pipeline/endless_axis.hpp"
#include "pipeline/formula.hpp"
#include "stages/reduce/statistics.hpp"

namespace refocal::statistics {
namespace {

/// The members of each group in one frame.
Index members_per_frame(ArrayId array, const std::vector<std::size_t>& axes, const GraphBuilder& builder) {
  Shape shape = builder.spec(array).shape;
  shape[endless_axis(array, builder).value_or(0)] = 1;
  return element_count(extents_of(shape, axes));
}

}  // namespace

ArrayId add_stream_reduction(ArrayId array, ReduceOp reduction, const std::vector<std::size_t>& axes,
                             const std::string& name, GraphBuilder& builder) {
  const Index members = members_per_frame(array, axes, builder);
  const bool is_mean = reduction == ReduceOp::mean;
  // A mean's sum is in double, as it could overflow in single precision where the mean does not.
  if (is_mean) array = builder.converted(array, {Scalar::float64, builder.spec(array).dtype.complex});
  const ArrayId total =
      builder.apply(make_reduction(name, is_mean ? ReduceOp::sum : reduction, builder.spec(array), axes), {array});
  mark_total(builder);
  if (!is_mean) return total;
  const ArrayId frames = add_frame_count(builder);
  return builder.to_working(add_formula(builder, text("x ./ ({} * n)", members), total, {{"n", frames}}));
}

ArrayId add_stream_deviation(ArrayId array, const std::vector<std::size_t>& axes, Index ddof, GraphBuilder& builder) {
  const Index members = members_per_frame(array, axes, builder);
  // The mean is not known yet. That of the first frame is near enough to keep the squares from cancelling.
  const ArrayId first = add_head(array, {0, 1}, 1, builder);
  const ArrayId centres = builder.apply(make_reduction("mean", ReduceOp::mean, builder.spec(first), axes), {first});
  const std::vector<ArrayId> sums = builder.graph.add(make_deviation_sums(builder.spec(array), axes), {array, centres});
  mark_total(builder);
  const ArrayId frames = add_frame_count(builder);
  const ArrayId spread =
      add_formula(builder, text("x - abs(s).^2 ./ ({} * n)", members), sums[1], {{"s", sums[0]}, {"n", frames}});
  const std::string root = text("sqrt(where(x < 0, 0, x) ./ max({} * n - {}, 0))", members, ddof);
  return builder.to_working(add_formula(builder, root, spread, {{"n", frames}}));
}

}  // namespace refocal::statistics
