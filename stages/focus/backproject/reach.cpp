#include "stages/focus/backproject/reach.hpp"

#include "engine/core/text.hpp"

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

struct Span {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;

  void include(double value) { *this = {std::min(low, value), std::max(high, value)}; }
  [[nodiscard]] bool meets(const Span& other) const { return low <= other.high && other.low <= high; }
};

bool in_aperture(double f_number, Point offset, double distances) {
  return f_number == 0 ||
         2 * f_number * std::max(std::abs(offset.x), std::abs(offset.y)) <= offset.z + kApertureSlack * distances;
}

/// Names the options that limit the apertures, for a message.
std::string apertures(const Geometry& geometry) {
  return geometry.tx_f_number == 0 || geometry.tx_f_number == geometry.f_number
             ? text("f_number = {:g}", geometry.f_number)
             : text("tx_f_number = {:g} and f_number = {:g}", geometry.tx_f_number, geometry.f_number);
}

/// Bounds for all points of an image, as if each y went with each x and each z.
class Envelope {
 public:
  explicit Envelope(const Image& image) : sorted_{image.coordinates(1), image.coordinates(0), image.coordinates(2)} {
    for (std::vector<double>& values : sorted_) std::ranges::sort(values);
  }

  [[nodiscard]] Span paths(const Trace& trace, Sending sending) const {
    Span out{nearest(trace.tx).length(), furthest(trace.tx).length()};
    if (sending == Sending::plane_wave) {
      const Point low = each(trace.tx, [](const auto& values, double slope) {
        return slope * (slope < 0 ? values.back() : values.front());
      });
      const Point high = each(trace.tx, [](const auto& values, double slope) {
        return slope * (slope < 0 ? values.front() : values.back());
      });
      out = {low.x + low.y + low.z, high.x + high.y + high.z};
    }
    return {out.low + nearest(trace.rx).length() + trace.extra_path,
            out.high + furthest(trace.rx).length() + trace.extra_path};
  }

  [[nodiscard]] bool meets_aperture(double f_number, Point element) const {
    const Point aside = nearest(element);
    return in_aperture(f_number, {aside.x, aside.y, sorted_[2].back() - element.z},
                       furthest({}).length() + element.length());
  }

 private:
  template <class Measure>
  [[nodiscard]] Point each(Point point, const Measure& measure) const {
    return {measure(sorted_[0], point.x), measure(sorted_[1], point.y), measure(sorted_[2], point.z)};
  }

  [[nodiscard]] Point nearest(Point point) const {
    return each(point, [](const std::vector<double>& values, double from) {
      const auto above = std::lower_bound(values.begin(), values.end() - 1, from);
      return std::min(std::abs(*above - from), std::abs(*(above == values.begin() ? above : above - 1) - from));
    });
  }

  [[nodiscard]] Point furthest(Point point) const {
    return each(point,
                [](const auto& values, double from) { return std::max(from - values.front(), values.back() - from); });
  }

  /// The image's values of x, y and z, each in ascending order.
  std::array<std::vector<double>, 3> sorted_;
};

double share_in_view(const Geometry& geometry, const Image& image, const Span& record) {
  const std::vector<Index> points = spread(image.count(), kPointsTried);
  const std::vector<Index> traces = spread(std::ssize(geometry.traces), kTracesTried);
  const Index seen = std::ranges::count_if(points, [&](Index index) {
    const Point point = image.at(index);
    return std::ranges::any_of(traces, [&](Index tried) {
      const Trace& trace = geometry.traces[tried];
      const double path = trace.path_to(point, geometry.sending);
      const auto sees = [&](double f_number, Point element) {
        return in_aperture(f_number, point - element, point.length() + element.length());
      };
      return record.meets({path, path}) && sees(geometry.f_number, trace.rx) && sees(geometry.tx_f_number, trace.tx);
    });
  });
  return static_cast<double>(seen) / static_cast<double>(points.size());
}

}  // namespace

void check_reach(const Value& stage, const Geometry& geometry, const Image& image,
                 const std::optional<Sampling>& sampling, std::vector<std::string>& warnings) {
  Span record{-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  if (sampling) {
    const double slack = kRecordSlack / sampling->rate;
    record = {geometry.speed * (sampling->start - slack), geometry.speed * (sampling->end() + slack)};
  }
  const Envelope envelope(image);
  const Span first = envelope.paths(geometry.traces.front(), geometry.sending);
  const bool is_vast = kSuspectShare * (first.high - first.low) > record.high - record.low;
  if (!is_vast && share_in_view(geometry, image, record) >= kSuspectShare) return;

  Span all;
  bool in_time = false;
  bool in_view = false;
  for (const Trace& trace : geometry.traces) {
    const Span paths = envelope.paths(trace, geometry.sending);
    all.include(paths.low);
    all.include(paths.high);
    in_time = in_time || paths.meets(record);
    in_view = in_view || (paths.meets(record) && envelope.meets_aperture(geometry.f_number, trace.rx) &&
                          envelope.meets_aperture(geometry.tx_f_number, trace.tx));
  }
  const std::string times =
      sampling ? text("its echoes would come at {:.3g} to {:.3g} s, and the record covers {:.3g} to {:.3g} s; {}",
                      all.low / geometry.speed, all.high / geometry.speed, sampling->start, sampling->end(), kUnitsHint)
               : text("the rest is out of view with {}", apertures(geometry));
  if (!in_time) stage.fail("no trace reaches the grid: " + times);
  if (!in_view) {
    stage.fail(text("no trace reaches the grid: with {}, elements see only what lies ahead of them along +z",
                    apertures(geometry)));
  }
  warnings.push_back(stage.located("the traces reach little of the grid: " + times));
}

void check_ambiguity(const Value& stage, const Geometry& geometry, const Image& image, double frequency_step,
                     std::vector<std::string>& warnings) {
  Span paths;
  for (const Index index : spread(image.count(), kPointsTried)) {
    paths.include(geometry.traces.front().path_to(image.at(index), geometry.sending));
  }
  const double depth = (paths.high - paths.low) / 2;
  if (depth * std::abs(frequency_step) <= geometry.speed) return;
  warnings.push_back(
      stage.located(text("the grid is {:.3g} m deep in range, but these frequencies repeat every {:.3g} m; {}", depth,
                         geometry.speed / (2 * std::abs(frequency_step)), kUnitsHint)));
}

double longest_path(const Geometry& geometry, const Image& image) {
  double longest = 0;
  for (const Trace& trace : geometry.traces) {
    longest = std::max(longest, trace.rx.length() + trace.tx.length() + std::abs(trace.extra_path));
  }
  for (std::size_t axis = 0; axis < kGridKeys.size(); ++axis) {
    const auto [low, high] = std::ranges::minmax(image.coordinates(axis));
    longest += 2 * std::max(-low, high);
  }
  return longest;
}

}  // namespace refocal::backproject
