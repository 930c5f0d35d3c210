#include "stages/unwrap/least_squares.hpp"

#include <cmath>
#include <numbers>

#include "engine/core/text.hpp"
#include "ops/layout/resize.hpp"
#include "pipeline/formula.hpp"
#include "pipeline/fourier_filter.hpp"

namespace refocal {
namespace {

/// The divergence of the wrapped steps. No step leads over an edge, or to a missing sample.
ArrayId add_laplacian(GraphBuilder& builder, ArrayId phases, const std::vector<std::size_t>& axes) {
  std::optional<ArrayId> sum;
  for (const std::size_t axis : axes) {
    const ArrayId next = add_shift(builder.graph, phases, axis, 1, Boundary::replicate);
    const ArrayId steps =
        add_formula(builder, "where(abs(next - x) < Inf, next - x - 2*pi * round((next - x) / (2*pi)), 0)", phases,
                    {{"next", next}});
    FormulaArrays terms{{"before", add_shift(builder.graph, steps, axis, -1, Boundary::zero)}};
    if (sum) terms.emplace_back("sum", *sum);
    sum = add_formula(builder, sum ? "sum + x - before" : "x - before", steps, terms);
  }
  return sum.value_or(phases);
}

/// The Laplacian multiplies bin k of N by -4 sin^2(pi k / N) for each axis. These gains undo that, and drop the mean.
ArrayId add_integrating_gains(GraphBuilder& builder, const FourierFilter& filter) {
  const Shape bins = filter.bins();
  const Shape sizes = filter.sizes();
  std::optional<ArrayId> sum;
  for (std::size_t axis = 0; axis < bins.size(); ++axis) {
    std::vector<double> values;
    for (Index k = 0; k < bins[axis]; ++k)
      values.push_back(
          -std::pow(2 * std::sin(std::numbers::pi * static_cast<double>(k) / static_cast<double>(sizes[axis])), 2));
    Shape shape(bins.size(), 1);
    shape[axis] = bins[axis];
    const ArrayId term = builder.to_working(builder.add_constant({shape, {Scalar::float64}}, std::move(values)));
    sum = sum ? add_formula(builder, "x + term", *sum, {{"term", term}}) : term;
  }
  return add_formula(builder, text("complex(where(x < 0, {} ./ x, 0))", filter.unit_gain()), sum.value_or(0));
}

/// Solves Poisson's equation with no slope across the edges, which is the periodic problem for the mirrored array.
ArrayId add_integral(GraphBuilder& builder, ArrayId laplacian, const std::vector<std::size_t>& axes) {
  const ArrayId mirrored = add_mirror_images(builder.graph, laplacian, axes);
  const FourierFilter filter(builder, builder.spec(mirrored), axes, builder.spec(mirrored).shape);
  const ArrayId gains = add_integrating_gains(builder, filter);
  const ArrayId surface = filter.unpack(filter.apply(filter.pack(mirrored), gains));
  return add_resize(builder.graph, surface, builder.spec(laplacian).shape);
}

}  // namespace

ArrayId add_least_squares_unwrap(GraphBuilder& builder, ArrayId phases, const std::vector<std::size_t>& axes) {
  const ArrayId surface = add_integral(builder, add_laplacian(builder, phases, axes), axes);
  // The surface is known but for a constant. The best one keeps its distance from the phases far from half a turn.
  const ArrayId phasors =
      add_formula(builder, "where(abs(x) < Inf, exp(1i * (x - surface)), 0)", phases, {{"surface", surface}});
  const ArrayId offset = add_formula(builder, "angle(x)", add_mean(builder, phasors, axes));
  const ArrayId turns = add_formula(builder, "round((surface + offset - where(abs(x) < Inf, x, 0)) / (2*pi))", phases,
                                    {{"surface", surface}, {"offset", offset}});
  Shape corner = builder.spec(turns).shape;
  for (const std::size_t axis : axes) corner[axis] = 1;
  const ArrayId first = add_resize(builder.graph, turns, corner);
  builder.graph.suggest_pass_boundary();
  return add_formula(builder, "x + 2*pi * (turns - first)", phases, {{"turns", turns}, {"first", first}});
}

}  // namespace refocal
