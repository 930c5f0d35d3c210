#include "stages/deconvolve/deconvolve.hpp"

#include <limits>

#include "engine/core/text.hpp"
#include "ops/layout/resize.hpp"
#include "pipeline/colour_check.hpp"
#include "pipeline/formula.hpp"
#include "stages/deconvolve/richardson_lucy.hpp"

namespace refocal {
namespace {

constexpr Index kDefaultIterations = 10;
constexpr Index kMaxIterations = 100'000;

/// Multiplies the spectrum by conj(H) / (|H|^2 + balance).
ArrayId add_wiener(GraphBuilder& builder, ArrayId samples, const Psf& psf, bool circular, double balance) {
  const Shape shape = builder.spec(samples).shape;
  const ArrayId sum = add_mean(builder, add_formula(builder, "where(abs(x) < Inf, x, 0)", samples), psf.axes());
  const ArrayId share = add_mean(builder, add_formula(builder, "abs(x) < Inf", samples), psf.axes());
  const ArrayId mean = add_formula(builder, "x ./ share", sum, {{"share", share}});
  ArrayId array = add_formula(builder, "where(abs(x) < Inf, x, mean)", samples, {{"mean", mean}});

  if (!circular) array = add_mirror_images(builder.graph, array, psf.axes());
  const FourierFilter filter(builder, builder.spec(array), psf.axes(), builder.spec(array).shape);
  // A bin of H below this is only the rounding of a 0, which a tiny balance would not keep from being divided by.
  const bool is_double = builder.spec(samples).dtype.scalar == Scalar::float64;
  const double least = 2 * (is_double ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon());
  const std::string gain =
      text("where(abs(x) > {}, conj(x) .* ({} ./ (abs(x).^2 + {})), 0)", least, filter.unit_gain(), balance);
  const ArrayId gains = add_formula(builder, gain, psf.add_gains(builder, filter, 1));
  array = filter.unpack(filter.apply(filter.pack(array), gains));
  array = add_resize(builder.graph, array, shape);
  return add_formula(builder, "where(abs(samples) < Inf, x, NaN)", array, {{"samples", samples}});
}

/// Each method has one boundary besides "circular", and one option that the other lacks.
void check_method(const Options& options, bool is_wiener) {
  const std::string& method = options["method"].text;
  if (const Value* const other = options.find(is_wiener ? "iterations" : "balance"))
    other->fail(text(R"(method = "{}" takes no {})", method, other->key));
  if (is_wiener && options.find("balance") == nullptr)
    options["method"].fail(R"(method = "wiener" needs balance, the ratio of the noise's power to the signal's)");
  if (const Value& boundary = options["boundary"]; boundary.is(is_wiener ? "zero" : "symmetric"))
    boundary.refuse(text(R"("circular" or "{}" for method = "{}")", is_wiener ? "symmetric" : "zero", method));
}

StageResult lower_deconvolve(const Variable& input, const Options& options, GraphBuilder& builder) {
  const bool is_wiener = options["method"].is("wiener");
  check_method(options, is_wiener);
  refuse_colour_last(options.all(), input, builder);
  const ArrayId samples = builder.to_working(input.array);
  const ArraySpec spec = builder.spec(samples);
  const Psf psf(options["psf"], spec, builder.loader);
  if (spec.elements() == 0) return {samples, input.axes};
  const Value& boundary = options["boundary"];
  if (is_wiener)
    return {add_wiener(builder, samples, psf, !boundary.is("symmetric"), options["balance"].number), input.axes};

  if (spec.dtype.complex)
    options.all().fail(
        text(R"(Richardson-Lucy needs intensities, not {}; method = "wiener" takes those)", spec.dtype.name()));
  if (psf.has_negative_taps()) {
    builder.warnings.push_back(
        options["psf"].located("psf has negative values, with which Richardson-Lucy may not converge; set them to 0"));
  }
  const Value* const iterations = options.find("iterations");
  const Index rounds = iterations != nullptr ? static_cast<Index>(iterations->number) : kDefaultIterations;
  return {add_richardson_lucy(builder, samples, psf, boundary.is("circular"), rounds), input.axes};
}

}  // namespace

StageType deconvolve_stage() {
  using enum Option::Kind;
  return {
      .type = "deconvolve",
      .group = "Filtering",
      .summary = "Undoes a known blur, by Richardson-Lucy iteration or a Wiener filter.",
      .help = "Each signal, image or volume of a stack is restored on its own. NaN and Inf count as missing samples.",
      .options =
          {
              {.name = "psf",
               .kind = array,
               .help = "the point-spread function, which is the image of a single point. It is a real "
                       "[array](../pipeline.md#arrays-in-options) that lies along the last 1 to 3 axes, and is scaled "
                       "to sum to 1. The centre of K samples is at index floor(K/2), counted from 0",
               .matlab_help = "the point-spread function, which is the image of a single point. It is a real array "
                              "that lies along the first 1 to 3 dimensions, and is scaled to sum to 1. The centre of K "
                              "samples is at floor(K/2) + 1",
               .required = true,
               .keys = range_keys()},
              {.name = "method",
               .kind = choice,
               .help = "the algorithm. Richardson-Lucy suits photon counts, and keeps the result positive. The Wiener "
                       "filter is linear, and needs no iterations",
               .words = {"richardson-lucy", "wiener"}},
              {.name = "iterations",
               .kind = count,
               .help = text("the number of Richardson-Lucy iterations. More of them give finer detail, but also more "
                            "noise. Default: {}",
                            kDefaultIterations),
               .max = kMaxIterations},
              {.name = "balance",
               .kind = positive,
               .help = "the ratio of noise power to signal power, which is required for the Wiener filter. A larger "
                       "value gives a smoother result"},
              {.name = "boundary",
               .kind = choice,
               .help =
                   R"(what is assumed [beyond the edges](deconvolve.md#edges). Richardson-Lucy allows `"zero"` and )"
                   R"(`"circular"`, and the Wiener filter allows `"circular"` and `"symmetric"`. `"auto"` chooses )"
                   "the first of the two",
               .words = {"auto", "zero", "circular", "symmetric"}},
          },
      .positional = {"psf", "method"},
      .example = {"psf = [[1, 2, 1], [2, 4, 2], [1, 2, 1]]\niterations = 5\n"},
      .see_also = {"convolve", "repeat"},
      .lower = lower_deconvolve,
      .cancels = Cancellation::possible,
  };
}

}  // namespace refocal
