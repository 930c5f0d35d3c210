#include "stages/focus/backproject/geometry/geometry.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "engine/graph/graph.hpp"
#include "ops/axis_lists.hpp"
#include "stages/focus/backproject/geometry/apertures.hpp"
#include "stages/focus/backproject/geometry/leg_options.hpp"
#include "stages/focus/backproject/geometry/trace_shapes.hpp"

namespace refocal::backproject {
namespace {

/// The options that have something for each trace, beside those of the legs.
struct TraceOptions {
  Given<double> delays;
  Given<double> ranges;
  Given<Number> weights;
};

TraceOptions read_trace_options(const Options& options, ArrayLoader& loader) {
  const auto reals = [&](const Value& value) {
    const HostArray array = as_real_array(value, loader);
    return Given<double>{&value, array.shape, array.reals()};
  };
  TraceOptions given{reals(options["tx_delay"]), reals(options["reference_range"])};
  if (const Value* const weights = options.find("weights")) {
    HostArray array = as_array(*weights, loader);
    given.weights = {weights, std::move(array.shape), std::move(array.values)};
  }
  return given;
}

/// Refuses options that contradict each other, or that lack another.
void check_combination(const Options& options, const LegOptions& tx, const LegOptions& rx, const TraceOptions& each) {
  const Value& stage = options.all();
  if (!rx.is_given()) stage.fail("backproject needs rx: the receivers' positions (..., 3), as x, y and z in metres");
  if (const Value* const elements = options.find("elements");
      elements != nullptr && rx.indices.value == nullptr && tx.indices.value == nullptr)
    elements->fail("give rx or elements, not both");
  if (options["one_way"].flag && tx.is_given()) {
    options["one_way"].fail(
        text("one_way has no outward leg, so it takes no {}", (tx.times ? tx.times_option : tx.positions.value)->key));
  }
  const bool has_ranges = std::ranges::any_of(each.ranges.values, [](double range) { return range != 0; });
  const bool traces_rays = !rx.times || (tx.is_given() && !tx.times);
  if (options.find("speed") == nullptr && (traces_rays || has_ranges || tx.wave == Wave::focused))
    stage.fail("backproject needs speed: of the medium, in metres a second");
}

/// Collects the arrays' shapes, and then broadcasts each over the traces.
class Broadcaster {
 public:
  Broadcaster(const LegOptions& tx, const LegOptions& rx, const TraceOptions& each, const Shape& image)
      : tx_rows_(tx.rows(image)), rx_rows_(rx.rows(image)) {
    for (const LegOptions* const leg : {&rx, &tx}) {
      for (const Given<Point>* const points : {&leg->positions, &leg->foci, &leg->normals}) add(*points);
      add(leg == &rx ? rx_rows_ : tx_rows_);
    }
    add(each.delays);
    add(each.ranges);
    add(each.weights);
  }

  TraceShapes shapes;
  /// The order in which the traces' axes are to be numbered.
  std::vector<std::size_t> order;

  template <class T>
  [[nodiscard]] PerTrace<T> spread(const Given<T>& given) const {
    return given.value == nullptr ? PerTrace<T>{} : PerTrace<T>{given.values, shapes.strided(*given.value, order)};
  }

  [[nodiscard]] Leg spread(const LegOptions& leg) const {
    return {.name = leg.name,
            .wave = leg.wave,
            .positions = spread(leg.positions),
            .foci = spread(leg.foci),
            .normals = spread(leg.normals),
            .times = leg.times,
            .rows = spread(leg.name == "rx" ? rx_rows_ : tx_rows_)};
  }

 private:
  template <class T>
  void add(const Given<T>& given) {
    if (given.value != nullptr) shapes.add(*given.value, given.shape, given.suffix);
  }

  Given<Index> tx_rows_;
  Given<Index> rx_rows_;
};

/// Splits the user's tables into elements and image, at the one place where their elements fit the input.
Shape image_of_tables(const LegOptions& tx, const LegOptions& rx, const TraceOptions& each, const Shape& input) {
  const Value& option = *(rx.times ? rx.times_option : tx.times_option);
  if (!rx.times || (tx.is_given() && !tx.times))
    option.fail(text("{} needs x, y and z, or points, for the leg that has no table", option.key));
  const Shape& shape = rx.times->spec().shape;
  std::vector<Shape> fitting;
  for (std::size_t listed = 1; listed <= shape.size(); ++listed) {
    const Shape image(shape.begin() + static_cast<Index>(listed), shape.end());
    const auto ends_so = [&](const Shape& whole) {
      return whole.size() >= image.size() && std::equal(image.rbegin(), image.rend(), whole.rbegin());
    };
    if (tx.times && !ends_so(tx.times->spec().shape)) continue;
    if (rx.indices.value != nullptr) return image;
    if (Broadcaster(tx, rx, each, image).shapes.fits_as_given(input)) fitting.push_back(image);
  }
  if (fitting.size() != 1) {
    option.fail(text("{} is {}, and the input is {}; give x, y and z, or points, to say which axes are the image's",
                     option.key, option.origin.show(shape), option.origin.show(input)));
  }
  return fitting.front();
}

/// Puts the axes that `keep` names first. A batch's axes are kept anyway.
void order_axes(const Options& options, std::size_t rank, std::size_t count, Geometry& geometry) {
  geometry.axes = axis_run(rank - 1 - count, count);
  const Value* const keep = options.find("keep");
  if (keep == nullptr) return;
  const std::vector<std::size_t> named = as_axes(*keep, rank);
  if (contains(named, rank - 1)) keep->fail("keep names the axis of the samples, but takes only axes of traces");
  const auto summed =
      std::ranges::stable_partition(geometry.axes, [&](std::size_t axis) { return contains(named, axis); });
  geometry.kept = count - summed.size();
}

void check_waves(const Options& options, const Geometry& geometry) {
  if (!geometry.out) return;
  const Leg& leg = *geometry.out;
  for (Index trace = 0; leg.wave == Wave::focused && trace < geometry.traces(); ++trace) {
    if (const Point focus = leg.foci[trace]; focus == leg.positions[trace]) {
      options["tx_focus"].fail(
          text("tx_focus is [{:g}, {:g}, {:g}] for a beam that starts there, and so has no direction", focus.x, focus.y,
               focus.z));
    }
  }
  if (leg.wave == Wave::plane && !geometry.medium.is_uniform() &&
      std::ranges::any_of(leg.positions.values, [](Point way) { return way.z <= 0; }))
    options["tx_direction"].fail("where the speed varies, a plane wave must travel towards +z");
}

}  // namespace

Element<double> Leg::element(Index trace) const {
  const Point position = positions[trace];
  Element<double> element{position, position, normals.empty() ? Point{0, 0, 1} : normals[trace]};
  if (wave == Wave::focused) {
    element.centre = foci[trace];
    element.normal = (element.centre - position).unit();
  }
  // One side follows the axis that is least like the normal, so that an array in a plane has a side in that plane.
  const Point axis = std::ranges::min({Point{0, 1, 0}, Point{0, 0, 1}, Point{1, 0, 0}}, {},
                                      [&](Point trial) { return std::abs(dot(trial, element.normal)); });
  element.across = cross(axis, element.normal).unit();
  element.along = cross(element.normal, element.across);
  return element;
}

double Geometry::longest_extra_path() const {
  double longest = 0;
  for (Index trace = 0; trace < traces(); ++trace) longest = std::max(longest, std::abs(extra_path(trace)));
  return longest;
}

Geometry read_geometry(const Options& options, const Shape& input, double frequency, Image& image, ArrayLoader& loader,
                       std::vector<std::string>& warnings) {
  LegOptions rx = read_leg_options("rx", options, image, loader, warnings);
  LegOptions tx = read_leg_options("tx", options, image, loader, warnings);
  const TraceOptions each = read_trace_options(options, loader);
  check_combination(options, tx, rx, each);
  if (!image.is_given && (rx.times || tx.times)) image.shape = image_of_tables(tx, rx, each, input);

  Geometry geometry{.medium = read_medium(options, loader), .is_one_way = options["one_way"].flag};
  Broadcaster broadcaster(tx, rx, each, image.shape);
  const std::size_t count = broadcaster.shapes.fit(input).size();
  for (const Value* const value : {each.delays.value, each.ranges.value, each.weights.value}) {
    if (value != nullptr) broadcaster.shapes.warn_if_across(*value, input, warnings);
  }
  order_axes(options, input.size(), count, geometry);
  geometry.shape = extents_of(input, geometry.axes);
  if (geometry.traces() == 0) options.all().fail("there are no traces to sum");
  for (const std::size_t axis : geometry.axes) broadcaster.order.push_back(axis + count + 1 - input.size());

  geometry.back = broadcaster.spread(rx);
  if (tx.is_given()) geometry.out = broadcaster.spread(tx);
  geometry.delays = broadcaster.spread(each.delays);
  geometry.reference_ranges = broadcaster.spread(each.ranges);
  geometry.weights = broadcaster.spread(each.weights);
  check_waves(options, geometry);
  read_apertures(options, image, geometry.speed() / frequency, geometry);
  return geometry;
}

}  // namespace refocal::backproject
