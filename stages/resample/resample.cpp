#include "stages/resample/resample.hpp"

#include <numeric>

#include "engine/core/text.hpp"
#include "pipeline/endless_axis.hpp"
#include "pipeline/sample_spacing.hpp"
#include "pipeline/working_axis.hpp"
#include "stages/resample/steps.hpp"

namespace refocal {
namespace {

/// The filter has 20 weights for each unit of the larger number.
constexpr Index kMaxFactor = Index{1} << 17;
/// The rounding error of longer sums may pass the tolerance in single precision.
constexpr Index kMaxWeightsInSingle = Index{1} << 16;

Boundary read_resampling_boundary(const Options& options, Boundary automatic) {
  // "auto" is the first word, and the boundaries follow it in their own order.
  const auto word = options.choice<int>("boundary");
  return word == 0 ? automatic : static_cast<Boundary>(word - 1);
}

/// Returns the samples in a type that the steps read, and sum in this precision.
ArrayId readable_samples(ArrayId array, Scalar precision, GraphBuilder& builder) {
  const DType stored = builder.spec(array).dtype;
  const bool is_digitised = stored == DType{Scalar::int16} || stored == DType{Scalar::uint16};
  return is_digitised && precision == Scalar::float32 ? array : builder.converted(array, {precision, stored.complex});
}

/// Joins the coordinates by straight lines, which go on beyond the ends. `position(j)` is a fractional index.
template <class Position>
Axis interpolated_axis(const Axis& axis, Index count, const Position& position) {
  const std::vector<double>& at = axis.coordinates;
  if (at.size() < 2 || count > kMaxOptionElements) return {};
  Axis result{.name = axis.name, .unit = axis.unit, .attributes = axis.attributes};
  for (Index j = 0; j < count; ++j) {
    const Index before = std::clamp<Index>(static_cast<Index>(position(j)), 0, std::ssize(at) - 2);
    result.coordinates.push_back(std::lerp(at[before], at[before + 1], position(j) - static_cast<double>(before)));
    if (!std::isfinite(result.coordinates.back())) return {};
  }
  return result;
}

std::vector<double> read_resampling_positions(const Options& options, Index base, Index samples, ArrayLoader& loader) {
  const Value& given = options["positions"];
  if (samples == 0) given.fail("positions need an axis that has samples, and this one is empty");
  std::vector<double> positions = as_vector(given, loader).reals();
  const auto margin = static_cast<double>(samples + kInterpolationReach);
  for (double& position : positions) {
    if (position < -margin || position > static_cast<double>(samples) + margin) {
      given.fail(
          text("positions are indices, and {:g} lies far beyond an axis of {}", position, counted(samples, "sample")));
    }
    position -= static_cast<double>(base);
  }
  return positions;
}

StageResult resample_at_positions(const Variable& input, const Options& options, Index base, GraphBuilder& builder) {
  const std::vector<double> positions =
      read_resampling_positions(options, base, builder.spec(input.array).shape.back(), builder.loader);
  const Index count = std::ssize(positions);
  const ArrayId places = builder.add_constant({{count}, {Scalar::float64}}, positions);
  const ArrayId weights = builder.apply(make_interpolation_weights(count, builder.precision), {places});
  const ArrayId samples = readable_samples(input.array, builder.precision, builder);
  const Boundary boundary = read_resampling_boundary(options, Boundary::symmetric);
  StageResult result{
      builder.apply(make_interpolation(builder.spec(samples), positions, boundary), {samples, weights, places}),
      input.axes};
  result.axes.back() = interpolated_axis(input.axes.back(), count, [&](Index j) { return positions[j]; });
  return result;
}

PolyphaseFilter read_resampling_factor(const Value& factor) {
  const std::vector<Value> items = as_items(factor);
  if (items.size() != 2) factor.refuse("two whole numbers, [up, down], such as [1, 4] to keep a quarter of the rate");
  constexpr Index kMaxRate = Index{1} << 53;
  const Index up = as_integer(items[0], 1, kMaxRate);
  const Index down = as_integer(items[1], 1, kMaxRate);
  const PolyphaseFilter filter{up / std::gcd(up, down), down / std::gcd(up, down)};
  if (std::max(filter.up, filter.down) > kMaxFactor) {
    factor.fail(text("factor is {}/{} in its lowest terms, and neither may exceed {}; resample in two stages",
                     filter.up, filter.down, kMaxFactor));
  }
  return filter;
}

StageResult resample_by_factor(const Variable& input, const Options& options, GraphBuilder& builder) {
  const PolyphaseFilter filter = read_resampling_factor(options["factor"]);
  if (filter.up == filter.down) return {builder.to_working(input.array), input.axes};
  const Scalar precision = filter.taps() > kMaxWeightsInSingle ? Scalar::float64 : builder.precision;
  const ArrayId weights = builder.add_constant({{filter.up, filter.taps()}, {precision}}, filter.weights());
  const ArrayId samples = readable_samples(input.array, precision, builder);
  const Boundary boundary = read_resampling_boundary(options, Boundary::zero);
  const ArrayId sums = builder.apply(make_polyphase(builder.spec(samples), filter, boundary), {samples, weights});
  StageResult result{builder.to_working(sums), input.axes};
  const Shape shape = builder.spec(sums).shape;
  const Index count = endless_axis(sums, builder) == shape.size() - 1 ? 2 : shape.back();
  result.axes.back() = interpolated_axis(input.axes.back(), count, [&](Index j) {
    return static_cast<double>(j * filter.down) / static_cast<double>(filter.up);
  });
  return result;
}

StageResult lower_resample(const Variable& input, const Options& options, GraphBuilder& builder) {
  require_axes(options.all(), "resample", 1, builder.spec(input.array));
  const bool has_positions = options.find("positions") != nullptr;
  if (has_positions == (options.find("factor") != nullptr))
    options.all().fail(has_positions ? "give positions or factor, not both" : "resample needs positions or factor");
  const Index base = as_integer(options["index_base"], 0, 1);
  return has_positions ? resample_at_positions(input, options, base, builder)
                       : resample_by_factor(input, options, builder);
}

}  // namespace

StageType resample_stage() {
  using enum Option::Kind;
  return {
      .type = "resample",
      .group = "Signals",
      .summary = "Changes the sampling rate of signals, or interpolates them at any positions.",
      .help =
          "Give either `factor` or `positions`. A NaN or Inf affects only the new samples that are computed from it.",
      .result = "like the input, but with the new samples along `axis`",
      .options =
          {
              {.name = "factor",
               .help = "two whole numbers `[up, down]`, which multiply the sampling rate by up / down. The filter is "
                       "that of SciPy's `resample_poly`"},
              {.name = "positions",
               .kind = array,
               .help = "the positions to interpolate at, as a [vector](../pipeline.md#arrays-in-options) of fractional "
                       "indices. The error is below 0.2% for signals up to 0.8 of the Nyquist frequency",
               .keys = range_keys(),
               .takes_any_unit = true},
              axis_option(),
              {.name = "boundary",
               .kind = choice,
               .help = R"(how the signal [continues beyond its ends](index.md#boundaries). `"auto"` means `"zero"` )"
                       R"(with `factor`, as in SciPy, and `"symmetric"` with `positions`)",
               .words = {"auto", "zero", "replicate", "symmetric", "reflect", "circular"}},
              {.name = "index_base",
               .kind = number,
               .help = "the position of the first sample, for `positions`: 0 or 1",
               .matlab_help = "the position of the first sample. A call from MATLAB sets it to 1, unless you give 0",
               .fallback = Value::of(0.0),
               .matlab_fallback = Value::of(1.0)},
          },
      .positional = {"factor"},
      .example = {"factor = [2, 3]\n"},
      .see_also = {"bandpass", "select"},
      .lower = along_axis<lower_resample>,
  };
}

}  // namespace refocal
