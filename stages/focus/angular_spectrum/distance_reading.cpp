#include "stages/focus/angular_spectrum/distance_reading.hpp"

#include "engine/core/text.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/layout/rearrange.hpp"

namespace refocal {

std::optional<DistanceReading> use_distance_reading(const Value& distance, const Shape& batch, GraphBuilder& builder) {
  const ReadingArray* const reading = builder.scope.use_reading(distance);
  if (reading == nullptr) return std::nullopt;
  if (reading->name != "distance")
    distance.refuse(R"(the distance that an earlier stage finds, as in "NAME.distance")");
  const ArraySpec spec = builder.spec(reading->array);
  std::vector<Slice> slices = whole_slices(spec.shape);
  std::vector<std::size_t> axes;
  for (Slice& slice : slices) {
    const std::size_t from_end = spec.rank() - slice.axis;
    slice.dropped = slice.count == 1;
    if (slice.dropped) continue;
    if (from_end > batch.size() || batch[batch.size() - from_end] != slice.count) {
      distance.fail(
          text("{} has the distances of {} frames, but this stage has {}; it takes one for each frame, or one for all",
               distance.text, distance.origin.show(spec.shape), batch.empty() ? "one" : distance.origin.show(batch)));
    }
    axes.push_back(batch.size() - from_end);
  }
  const ArrayId array = axes.size() == spec.rank()
                            ? reading->array
                            : builder.apply(make_rearrange("share distances", spec, slices), {reading->array});
  const GainDistances distances{.shape = builder.spec(array).shape,
                                .range = {reading->min_magnitude, reading->max_magnitude},
                                .of_frames = array};
  return DistanceReading{distances, std::move(axes)};
}

ArrayId apply_gains(Graph& graph, ArrayId spectra, ArrayId gains, const DistanceReading& reading) {
  const ArraySpec spec = graph.arrays[spectra];
  std::vector<std::size_t> axes = reading.axes;
  axes.insert(axes.end(), {spec.rank() - 2, spec.rank() - 1});
  return graph.add(make_combine("multiply", Combination::multiply, spec, axes, true), {spectra, gains}).front();
}

}  // namespace refocal
