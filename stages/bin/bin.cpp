#include "stages/bin/bin.hpp"

#include "engine/core/slice.hpp"
#include "engine/core/text.hpp"
#include "pipeline/box_option.hpp"
#include "pipeline/endless_axis.hpp"
#include "stages/bin/block_mean.hpp"

namespace refocal {
namespace {

/// A block lies at the mean of its samples' coordinates.
Axis binned_axis(Axis axis, Index factor) {
  if (factor == 1) return axis;
  std::vector<double> centres(axis.coordinates.size() / factor);
  for (std::size_t block = 0; block < centres.size(); ++block) {
    // Distances from the first sample add up with less rounding than times since 1970 would.
    const std::span samples = std::span(axis.coordinates).subspan(block * factor, factor);
    for (const double sample : samples) centres[block] += sample - samples.front();
    centres[block] = samples.front() + centres[block] / static_cast<double>(factor);
  }
  axis.coordinates = std::move(centres);
  axis.exact.clear();
  return axis;
}

/// The same for a stream's endless axis, whose coordinates are even.
Axis binned_endless_axis(const Axis& axis, Index factor) {
  Axis binned = slice_axes({axis}, {{.step = factor, .count = 2}}).front();
  for (double& centre : binned.coordinates)
    centre += (axis.coordinates[1] - axis.coordinates[0]) * static_cast<double>(factor - 1) / 2;
  return binned;
}

StageResult lower_bin(const Variable& input, const Options& options, GraphBuilder& builder) {
  const Shape shape = builder.spec(input.array).shape;
  const Value& factor = options["factor"];
  Shape factors = read_box_sides(factor, input, builder);
  const std::optional<std::size_t> along_stream = endless_axis(input.array, builder);
  std::vector<Axis> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    // A vector has two dimensions in MATLAB, and a number is meant for the long one.
    if (shape[axis] == 1 && factor.kind != Value::Kind::list) factors[axis] = 1;
    if (shape[axis] > 0 && factors[axis] > shape[axis]) {
      factor.fail(
          text("a block of {} is larger than the input of {}", factor.origin.show(factors), factor.origin.show(shape)));
    }
    axes.push_back(axis == along_stream ? binned_endless_axis(input.axes[axis], factors[axis])
                                        : binned_axis(input.axes[axis], factors[axis]));
  }
  const ArrayId samples = builder.to_working(input.array);
  return {builder.apply(make_block_mean(builder.spec(samples), factors), {samples}), std::move(axes)};
}

}  // namespace

StageType bin_stage() {
  return {
      .type = "bin",
      .group = "Reshaping",
      .summary = "Averages blocks of samples, as a camera bins its pixels.",
      .help = "Samples that are left over after the last whole block are dropped. A NaN affects only its own block.",
      .result = "smaller by `factor` along each binned axis",
      .options = {box_option("factor", "the size of a block, in samples")},
      .positional = {"factor"},
      .example = {"factor = 2\n"},
      .see_also = {"reduce", "select"},
      .lower = lower_bin,
  };
}

}  // namespace refocal
