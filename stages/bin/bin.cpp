#include "stages/bin/bin.hpp"

#include "engine/core/text.hpp"
#include "pipeline/box_option.hpp"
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

StageResult lower_bin(const Variable& input, const Options& options, GraphBuilder& builder) {
  const Shape shape = builder.spec(input.array).shape;
  const Value& factor = options["factor"];
  Shape factors = read_box_sides(factor, input, builder);
  std::vector<Axis> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    // A vector has two dimensions in MATLAB, and a number is meant for the long one.
    if (shape[axis] == 1 && factor.kind != Value::Kind::list) factors[axis] = 1;
    if (shape[axis] > 0 && factors[axis] > shape[axis]) {
      factor.fail(
          text("a block of {} is larger than the input of {}", factor.origin.show(factors), factor.origin.show(shape)));
    }
    axes.push_back(binned_axis(input.axes[axis], factors[axis]));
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
