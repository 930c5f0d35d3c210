#include "stages/focus/backproject/reach.hpp"

#include "engine/core/text.hpp"
#include "stages/focus/backproject/geometry/bounds.hpp"
#include "stages/focus/backproject/geometry/path_bounds.hpp"
#include "stages/focus/backproject/sum/upsampling.hpp"

namespace refocal::backproject {
namespace {

/// Up to `max_count` indices below `count`, spread so that they follow no row or column.
std::vector<Index> spread(Index count, Index max_count) {
  std::vector<Index> indices;
  for (Index i = 0; i < std::min(count, max_count); ++i) {
    const double share = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    indices.push_back(count <= max_count ? i : static_cast<Index>(share * static_cast<double>(count)));
  }
  return indices;
}

constexpr Index kPointsTried = 256;
constexpr Index kTracesTried = 256;

/// A length that is this many times another was probably given in other units.
constexpr double kSuspectFactor = 50;

/// Names the options that limit the apertures, for a message.
std::string apertures(const Geometry& geometry) {
  const double back = geometry.back.aperture.f_number;
  const double out = geometry.out ? geometry.out->aperture.f_number : 0;
  return out == 0 || out == back ? text("f_number = {:g}", back)
                                 : text("tx_f_number = {:g} and f_number = {:g}", out, back);
}

double share_in_view(const Geometry& geometry, const Image& image, const Span& record) {
  const std::vector<Index> points = spread(image.count(), kPointsTried);
  const std::vector<Index> traces = spread(geometry.traces(), kTracesTried);
  const std::vector<const Leg*> legs = geometry.legs();
  const Index seen = std::ranges::count_if(points, [&](Index index) {
    const Point point = image.at(index);
    const Envelope envelope(point);
    return std::ranges::any_of(traces, [&](Index trace) {
      return std::ranges::all_of(legs,
                                 [&](const Leg* leg) {
                                   return leg->aperture.f_number == 0 ||
                                          leg->aperture.gain(leg->element(trace), point) >= 0;
                                 }) &&
             record.meets(envelope.paths(geometry, trace));
    });
  });
  return static_cast<double>(seen) / static_cast<double>(points.size());
}

/// A boundary in millimetres lies so deep that it would be passed over in silence.
void doubt_medium(const Options& options, const Geometry& geometry, const Image& image,
                  std::vector<std::string>& warnings) {
  if (geometry.medium.is_uniform()) return;
  const double size = std::ranges::max(scene_bounds(geometry, image), {}, &Span::magnitude).magnitude();
  const auto doubt = [&](const char* option, const char* what, double length) {
    if (length <= kSuspectFactor * size) return;
    warnings.push_back(options[option].located(text(
        "{} {:g} m, but all elements and points lie within {:g} m of the origin; {}", what, length, size, kUnitsHint)));
  };
  if (const auto* const layers = std::get_if<FlatLayers>(&geometry.medium.form))
    doubt("thickness", "the first layer's thickness is", layers->boundaries.front());
  if (const auto* const surface = std::get_if<Surface>(&geometry.medium.form)) {
    doubt("surface", "the surface goes down to", std::ranges::max(surface->z));
    // A part may be far longer than the scene, but a profile then still has samples within it.
    const std::vector<double>& x = surface->x;
    if (x.size() > 2 && x.back() - x.front() > size / 2 * static_cast<double>(x.size()))
      doubt("surface", "the surface is as long as", x.back() - x.front());
  }
  if (const auto* const map = std::get_if<SpeedMap>(&geometry.medium.form))
    doubt("speed", "the map's depth is", std::abs(map->axes[2].at(map->axes[2].count - 1) - map->axes[2].first));
}

/// Returns the finite times in a few lines of a table, in order. That is enough to tell seconds from other units.
std::vector<double> some_times(Source& times) {
  constexpr Index kLinesTried = 8;
  constexpr Index kMaxLength = 1024;
  const Shape& shape = times.spec().shape;
  const Index length = shape.empty() ? 1 : shape.back();
  std::vector<double> found;
  for (const Index number : spread(element_count(shape) / length, kLinesTried)) {
    Region line;
    for (const Index place : position_of(number * length, shape)) line.push_back({place, 1});
    if (!line.empty()) line.back().size = std::min(length, kMaxLength);
    for (const Number time : read_numbers(times, line)) {
      if (std::isfinite(time.real())) found.push_back(time.real());
    }
  }
  std::ranges::sort(found);
  return found;
}

void doubt_times(const Value& option, Source& table, const Sampling& sampling, double longest_delay,
                 std::vector<std::string>& warnings) {
  const std::vector<double> times = some_times(table);
  if (times.empty())
    return warnings.push_back(
        option.located(text("{} seems to be all NaN, so that no element sees a point", option.key)));
  // A large number may stand for a point that is not seen, so only an early time counts.
  const double early = times[times.size() / 10];
  if (early > kSuspectFactor * (std::max(-sampling.start, sampling.end()) + longest_delay)) {
    option.fail(
        text("{} has {:g}, but the record ends at {:.3g} s; times are in seconds", option.key, early, sampling.end()));
  }
}

}  // namespace

void check_reach(const Options& options, const Geometry& geometry, const Image& image,
                 const std::optional<Sampling>& sampling, std::vector<std::string>& warnings) {
  doubt_medium(options, geometry, image, warnings);
  const std::vector<const Leg*> legs = geometry.legs();
  const double speed = geometry.speed();
  for (const Leg* const leg : legs) {
    if (leg->times && sampling)
      doubt_times(options[leg->name + "_times"], *leg->times, *sampling, geometry.longest_extra_path() / speed,
                  warnings);
  }
  const bool is_limited = std::ranges::any_of(legs, [](const Leg* leg) { return leg->aperture.f_number > 0; });
  if (geometry.has_times() || (!sampling && !is_limited)) return;
  Span record{-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  if (sampling) {
    const double slack = kRecordSlack / sampling->rate;
    record = {speed * (sampling->start - slack), speed * (sampling->end() + slack)};
  }
  const Envelope envelope(image);
  const bool is_vast = kSuspectShare * envelope.paths(geometry, 0).width() > record.width();
  if (!is_vast && share_in_view(geometry, image, record) >= kSuspectShare) return;

  Span all;
  bool in_time = false;
  bool in_view = false;
  for (Index trace = 0; trace < geometry.traces(); ++trace) {
    const Span paths = envelope.paths(geometry, trace);
    all.include(paths.low);
    all.include(paths.high);
    in_time = in_time || paths.meets(record);
    in_view = in_view || (paths.meets(record) && std::ranges::all_of(legs, [&](const Leg* leg) {
                            return envelope.meets_aperture(*leg, trace);
                          }));
  }
  const std::string times =
      sampling ? text("its echoes would come at {:.3g} to {:.3g} s, and the record covers {:.3g} to {:.3g} s; {}",
                      all.low / speed, all.high / speed, sampling->start, sampling->end(), kUnitsHint)
               : text("the rest is out of view with {}", apertures(geometry));
  const Value& stage = options.all();
  if (!in_time) stage.fail("no trace reaches the grid: " + times);
  if (!in_view) {
    stage.fail(text("no trace reaches the grid: with {}, elements see only what lies ahead of them along {}",
                    apertures(geometry), geometry.back.normals.empty() ? "+z, or along rx_normal" : "their normals"));
  }
  warnings.push_back(stage.located("the traces reach little of the grid: " + times));
}

void check_ambiguity(const Value& stage, const Geometry& geometry, const Image& image, double frequency_step,
                     std::vector<std::string>& warnings) {
  Span paths;
  if (const std::vector<double> times = geometry.back.times ? some_times(*geometry.back.times) : std::vector<double>{};
      !times.empty())
    paths = {2 * geometry.speed() * times[times.size() / 10], 2 * geometry.speed() * times[times.size() / 2]};
  for (const Index index : spread(geometry.has_times() ? 0 : image.count(), kPointsTried))
    paths.include(Envelope(image.at(index)).paths(geometry, 0).low);
  const double depth = paths.width() / 2;
  if (!(depth * std::abs(frequency_step) > geometry.speed())) return;
  if (geometry.has_times()) {
    return warnings.push_back(stage.located(
        text("rx_times spans {:.3g} s or more, but these frequencies repeat every {:.3g} s; times are in seconds",
             depth / geometry.speed(), 1 / std::abs(frequency_step))));
  }
  warnings.push_back(
      stage.located(text("the grid is {:.3g} m deep in range, but these frequencies repeat every {:.3g} m; {}", depth,
                         geometry.speed() / (2 * std::abs(frequency_step)), kUnitsHint)));
}

void refuse_mirror_images(const Value& frequency, const Geometry& geometry, const Image& image, double frequency_step) {
  const std::string cause = "real frequency samples cannot tell a range from its mirror image";
  if (geometry.has_times()) frequency.fail(cause + "; with tables of times, give complex samples");
  // The mirrors lie half of a period apart, from the delay 0 on. Each trace must stay between two of them.
  const double spacing = geometry.speed() / (2 * std::abs(frequency_step));
  const Envelope envelope(image);
  for (Index trace = 0; trace < geometry.traces(); ++trace) {
    constexpr double kRounding = 1e-9;
    const Span paths = envelope.paths(geometry, trace);
    const double mirror = frequency_step == 0 ? 0 : spacing * (std::floor(paths.low / spacing + kRounding) + 1);
    if (paths.high <= mirror + kRounding * std::abs(mirror)) continue;
    frequency.fail(
        text("{}: the grid's ranges go from {:.3g} to {:.3g} m, and are mirrored at {:.3g} m; keep it to one side, or "
             "give complex samples",
             cause, paths.low / 2, paths.high / 2, mirror / 2));
  }
}

double longest_path(const Geometry& geometry, const Image& image) {
  const Bounds bounds = scene_bounds(geometry, image);
  const double radius = std::hypot(bounds[0].magnitude(), bounds[1].magnitude(), bounds[2].magnitude());
  const double index = geometry.speed() / geometry.medium.slowest;
  return 4 * radius * index + geometry.longest_extra_path();
}

}  // namespace refocal::backproject
