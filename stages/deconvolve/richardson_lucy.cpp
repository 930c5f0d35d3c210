// The estimate stays packed through all rounds. The padding of its rows is 0, as is that of the measured samples, and
// so the products and ratios there cut H to the samples' extent.

#include "stages/deconvolve/richardson_lucy.hpp"

#include <limits>

#include "engine/backends/fft.hpp"
#include "engine/core/text.hpp"
#include "ops/layout/resize.hpp"
#include "ops/loop.hpp"
#include "pipeline/formula.hpp"

namespace refocal {
namespace {

/// A formula for packed samples, from one for real numbers in which {0} stands for `real` and then for `imag`.
std::string for_both_parts(const std::string& formula) {
  const auto for_part = [&](const char* part) { return format_arguments(formula, fmt::make_format_args(part)); };
  return text("complex({}, {})", for_part("real"), for_part("imag"));
}

/// If the transforms are longer by the PSF's reach, nothing wraps into the samples.
Shape padded_shape(Shape shape, const Psf& psf) {
  for (auto taps = psf.shape().begin(); const std::size_t axis : psf.axes()) {
    // Rows go in pairs, of which they need at least two.
    const Index parts = axis + 1 == shape.size() ? 2 : 1;
    shape[axis] = parts * smooth_size(std::max(ceil_div(shape[axis] + *taps++ / 2, parts), parts));
  }
  return shape;
}

}  // namespace

ArrayId add_richardson_lucy(GraphBuilder& builder, ArrayId samples, const Psf& psf, bool circular, Index rounds) {
  const ArraySpec spec = builder.spec(samples);
  const bool is_double = spec.dtype.scalar == Scalar::float64;
  const double epsilon = is_double ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
  const double tiniest = is_double ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();

  const ArrayId is_known = add_formula(builder, "abs(x) < Inf", samples);
  const ArrayId counts = add_formula(builder, "where(abs(x) < Inf, max(x, 0), 0)", samples);
  const ArrayId mean = add_formula(builder, "x ./ share", add_mean(builder, counts, psf.axes()),
                                   {{"share", add_mean(builder, is_known, psf.axes())}});
  // Below this, H u is only the rounding of the transforms.
  const ArrayId least = add_formula(builder, text("max({} * x, {})", epsilon, tiniest), mean);

  const FourierFilter filter(builder, spec, psf.axes(), circular ? spec.shape : padded_shape(spec.shape, psf));
  const ArrayId blur = psf.add_gains(builder, filter, filter.unit_gain());
  const ArrayId adjoint = add_formula(builder, "conj(x)", blur);
  // No sample sees the points deep in a hole, or those that a PSF off its centre casts outside. They become 0.
  // Points in a hole that are barely seen would grow on noise alone, so they fade.
  const std::string reciprocal =
      text("where({{0}}(x) > {}, 1 ./ max({{0}}(x), 0.05 .* ~{{0}}(mask)), 0)", 64 * epsilon);
  const ArrayId mask = filter.pack(is_known);
  const ArrayId weight =
      add_formula(builder, for_both_parts(reciprocal), filter.apply(mask, adjoint), {{"mask", mask}});
  const ArrayId measured = filter.pack(counts);
  const auto add_update = [&](ArrayId ratios, ArrayId estimate, const std::string& factor) {
    return add_formula(builder, for_both_parts("max({0}(x), 0) .* " + factor + " .* {0}(weight)"),
                       filter.apply(ratios, adjoint), {{"weight", weight}, {"estimate", estimate}});
  };
  // A circular blur leaves the flat start as it is, so the first round needs only the adjoint, and the mean cancels.
  // Only its sign remains, which is NaN if there is no sample.
  const ArrayId start = circular ? add_update(measured, add_formula(builder, "sign(x)", mean), "estimate")
                                 : filter.pack(add_resize(builder.graph, mean, spec.shape, Boundary::replicate));
  if (circular && --rounds == 0) return filter.unpack(start);

  const std::size_t first_node = builder.graph.nodes.size();
  const ArrayId estimate = builder.graph.add_placeholder(builder.spec(start));
  const ArrayId ratios = add_formula(builder, for_both_parts("{0}(measured) ./ max({0}(x), least)"),
                                     filter.apply(estimate, blur), {{"measured", measured}, {"least", least}});
  const ArrayId updated = add_update(ratios, estimate, "{0}(estimate)");
  return filter.unpack(close_loop(builder.graph, {first_node, estimate, updated}, start, rounds));
}

}  // namespace refocal
