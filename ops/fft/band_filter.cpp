#include "ops/fft/band_filter.hpp"

#include "ops/axis_lists.hpp"
#include "ops/chunk_box.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/fft/band_kernel.hpp"
#include "ops/fft/transform_axes.hpp"
#include "ops/for_each_row.hpp"
#include "ops/layout/extension.hpp"
#include "ops/layout/rearrange.hpp"
#include "ops/stateless_step.hpp"

namespace refocal {
namespace {

/// Its only input is the carrier, if there is one. The gains include the transforms' 1/N.
class BandGains final : public StatelessStep {
 public:
  BandGains(const ArraySpec& gains, BandFilter filter)
      : StatelessStep(sign(gains, filter)), filter_(std::move(filter)) {}

 private:
  static Signature sign(const ArraySpec& gains, const BandFilter& filter) {
    Signature signature = Signature::elementwise("gains of the band", gains.shape, gains.dtype);
    signature.inputs.assign(filter.carrier ? 1 : 0, {AxisUse{}});
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    const Box box = box_of(signature(), launch.domain, 0, launch.domain.size());
    const double scale = 1 / static_cast<double>(element_count(signature().extents()));
    const CarrierAxes axes = filter_.carrier ? filter_.carrier->axes : CarrierAxes{};
    const double* const carrier = filter_.carrier ? launch.inputs[0].as<double>() : nullptr;
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      for_each_row(stream, box[0].count * box[1].count, box[2].count,
                   BandKernel<Real>{box, filter_.band, axes, carrier, filter_.analytic, static_cast<Real>(scale),
                                    launch.outputs[0].as<Complex<Real>>()});
    });
  }

  BandFilter filter_;
};

/// The length at which an axis is transformed, so that its ends do not meet.
Index extended_size(Index samples, const BandFilter& filter) {
  if (filter.boundary == Boundary::circular || samples == 0) return samples;
  // A mirrored axis repeats, so one period stands for all of it.
  const bool is_mirrored = filter.boundary == Boundary::symmetric || filter.boundary == Boundary::reflect;
  if (is_mirrored && !filter.carrier) return mirror_period(samples, filter.boundary);

  // This many times 1 / taper away, the impulse response is a millionth of its peak. Hard edges ring for longer.
  constexpr double kDecay = 32;
  // With a carrier, each end's offset and twin run on to the middle of the gap, and make a step there. A trace
  // needs more room for that than a frame, as its start may be a main bang.
  constexpr double kDecayOfStep = 48;
  const double decay = filter.carrier && filter.axes.size() == 1 ? kDecayOfStep : kDecay;
  const Band& band = filter.band;
  const bool has_corner_at_0 = band.low < 0 && (filter.analytic || band.low + band.taper > 0);
  // Several axes multiply the cost, so they take more than their own length only for a band of a few bins.
  const auto length = static_cast<double>(samples);
  const double max_gap = filter.axes.size() == 1 ? 7 * length : std::clamp(8 / band.high, length, 3 * length);
  const double gap = has_corner_at_0 || band.taper * max_gap < decay ? max_gap : decay / band.taper;
  return smooth_size(samples + static_cast<Index>(gap));
}

ArrayId extend_axis(Graph& graph, ArrayId array, const BandFilter& filter, std::size_t number) {
  const ArraySpec input = graph.arrays[array];
  const std::size_t axis = filter.axes[number];
  Extension extension{axis, extended_size(input.shape[axis], filter), filter.boundary};
  if (extension.size == input.shape[axis]) return array;
  if (!filter.carrier) return graph.apply(make_extension(input, extension), array);

  const auto& [entries, count] = filter.carrier->axes;
  const auto in_box = static_cast<int>(entries.size() - filter.axes.size() + number);
  extension.carrier = {.entry = static_cast<int>(std::ranges::find(entries, in_box) - entries.begin()),
                       .entries = count,
                       .radius = filter.band.high};
  return graph.add(make_extension(input, extension), {array, filter.carrier->array}).front();
}

ArrayId crop_axis(Graph& graph, ArrayId array, std::size_t axis, Index samples) {
  const ArraySpec input = graph.arrays[array];
  if (input.shape[axis] == samples) return array;
  std::vector<Slice> slices = whole_slices(input.shape);
  slices[axis].count = samples;
  return graph.apply(make_rearrange("crop", input, slices), array);
}

}  // namespace

ArrayId add_band_filter(Graph& graph, ArrayId array, const BandFilter& filter) {
  const Shape shape = graph.arrays[array].shape;
  // An axis is extended only while it is transformed, which spares the faster axes' transforms those samples.
  for (std::size_t number = filter.axes.size(); number-- > 0;)
    array = add_transforms(graph, extend_axis(graph, array, filter, number), {filter.axes[number]}, FftKind::forward);
  const ArraySpec spectra = graph.arrays[array];
  const auto step =
      std::make_shared<BandGains>(ArraySpec{extents_of(spectra.shape, filter.axes), spectra.dtype}, filter);
  const ArrayId gains = filter.carrier ? graph.apply(step, filter.carrier->array) : graph.add(step, {}).front();
  array =
      graph.add(make_combine("multiply", Combination::multiply, spectra, filter.axes, true), {array, gains}).front();
  for (const std::size_t axis : filter.axes)
    array = crop_axis(graph, add_transforms(graph, array, {axis}, FftKind::inverse), axis, shape[axis]);
  return array;
}

}  // namespace refocal
