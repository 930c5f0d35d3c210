// Only the steps between known samples are fitted, by conjugate gradients. Their preconditioner is the solution for an
// array without holes, so for such an array the first round is exact.

#include "stages/unwrap/least_squares.hpp"

#include <cmath>
#include <numbers>

#include "engine/core/text.hpp"
#include "ops/layout/resize.hpp"
#include "ops/loop.hpp"
#include "pipeline/formula.hpp"
#include "pipeline/fourier_filter.hpp"

namespace refocal {
namespace {

/// The last sample is its own successor, so no step leads over an edge.
ArrayId add_successors(GraphBuilder& builder, ArrayId array, std::size_t axis) {
  return add_shift(builder.graph, array, axis, 1, Boundary::replicate);
}

/// The wrapped steps of the phases along one axis. Those to or from a missing sample are NaN.
struct WrappedSteps {
  std::size_t axis;
  ArrayId array;
};

WrappedSteps add_wrapped_steps(GraphBuilder& builder, ArrayId phases, std::size_t axis) {
  const FormulaArrays next{{"next", add_successors(builder, phases, axis)}};
  return {axis, add_formula(builder, "next - x - 2*pi * round((next - x) / (2*pi))", phases, next)};
}

/// The divergence of what the surface's steps lack of the known ones.
ArrayId add_residual(GraphBuilder& builder, ArrayId surface, const std::vector<WrappedSteps>& known) {
  std::optional<ArrayId> sum;
  for (const auto& [axis, steps] : known) {
    const ArrayId misfit = add_formula(builder, "where(isnan(steps), 0, steps - (next - x))", surface,
                                       {{"next", add_successors(builder, surface, axis)}, {"steps", steps}});
    FormulaArrays terms{{"before", add_shift(builder.graph, misfit, axis, -1, Boundary::zero)}};
    if (sum) terms.emplace_back("sum", *sum);
    sum = add_formula(builder, sum ? "sum + x - before" : "x - before", misfit, terms);
  }
  return sum.value_or(surface);
}

/// The multiple of a direction whose addition to the surface leaves the least misfit.
ArrayId add_line_search(GraphBuilder& builder, ArrayId direction, ArrayId residual,
                        const std::vector<WrappedSteps>& known, const std::vector<std::size_t>& axes) {
  FormulaArrays terms{{"residual", residual}};
  std::vector<std::string> squares;
  for (const auto& [axis, steps] : known) {
    terms.emplace_back(text("steps{}", axis), steps);
    terms.emplace_back(text("next{}", axis), add_successors(builder, direction, axis));
    squares.push_back(text("where(isnan(steps{0}), 0, (next{0} - x).^2)", axis));
  }
  const ArrayId parts =
      add_formula(builder, text("complex(x .* residual, {})", join(squares, " + ")), direction, terms);
  return add_formula(builder, "where(imag(x) > 0, -real(x) ./ imag(x), 0)", add_mean(builder, parts, axes));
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
  Shape doubled = builder.spec(laplacian).shape;
  for (const std::size_t axis : axes) doubled[axis] *= 2;
  const ArrayId mirrored = add_mirror_images(builder.graph, laplacian, {axes.back()});
  const FourierFilter filter(builder, builder.spec(mirrored), axes, doubled);
  const ArrayId gains = add_integrating_gains(builder, filter);
  const ArrayId surface = filter.unpack(filter.apply(filter.pack(mirrored), gains, Boundary::symmetric));
  return add_resize(builder.graph, surface, builder.spec(laplacian).shape);
}

/// The loop's state has the surface as its real part, and the direction of search as its imaginary part. That is kept
/// divided by the residual's squared norm, so that no scalar has to pass from round to round.
ArrayId add_surface(GraphBuilder& builder, ArrayId phases, const std::vector<std::size_t>& axes, Index rounds) {
  std::vector<WrappedSteps> known;
  known.reserve(axes.size());
  for (const std::size_t axis : axes) known.push_back(add_wrapped_steps(builder, phases, axis));
  const ArrayId holes = add_mean(builder, add_formula(builder, "where(abs(x) < Inf, 0, 1)", phases), axes);
  const ArrayId zeros = add_formula(builder, "complex(0 * isnan(x))", phases);

  const std::size_t first_node = builder.graph.nodes.size();
  const ArrayId state = builder.graph.add_placeholder(builder.spec(zeros));
  const ArrayId surface = add_formula(builder, "real(x)", state);
  const ArrayId residual = add_residual(builder, surface, known);
  const ArrayId correction = add_integral(builder, residual, axes);
  const ArrayId norm =
      add_mean(builder, add_formula(builder, "-x .* residual", correction, {{"residual", residual}}), axes);
  // Once nothing is left to fit, the norm has no reciprocal.
  const ArrayId scale = add_formula(builder, "where(x > 1e-30, 1 ./ x, 0)", norm);
  const ArrayId direction = add_formula(builder, "where(holes > 0, imag(state), 0) + scale .* x", correction,
                                        {{"holes", holes}, {"state", state}, {"scale", scale}});
  const ArrayId multiple = add_line_search(builder, direction, residual, known, axes);
  const ArrayId updated = add_formula(builder, "complex(surface + multiple .* x, x)", direction,
                                      {{"surface", surface}, {"multiple", multiple}});
  return add_formula(builder, "real(x)", close_loop(builder.graph, {first_node, state, updated, holes}, zeros, rounds));
}

}  // namespace

ArrayId add_least_squares_unwrap(GraphBuilder& builder, ArrayId phases, const std::vector<std::size_t>& axes,
                                 Index rounds) {
  const ArrayId surface = add_surface(builder, phases, axes, rounds);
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
