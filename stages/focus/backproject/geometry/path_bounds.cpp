#include "stages/focus/backproject/geometry/path_bounds.hpp"

namespace refocal::backproject {

Envelope::Envelope(const Image& image) : sorted_{image.coordinates(1), image.coordinates(0), image.coordinates(2)} {
  for (std::vector<double>& values : sorted_) std::ranges::sort(values);
}

Span Envelope::paths(const Geometry& geometry, Index trace) const {
  const Span back = straight_paths(geometry.back, trace);
  const Span out = geometry.out ? straight_paths(*geometry.out, trace) : geometry.is_one_way ? Span{0, 0} : back;
  Span paths;
  for (const double length : {out.low + back.low, out.high + back.high}) {
    for (const double speed : {geometry.medium.slowest, geometry.medium.fastest})
      paths.include(length * geometry.speed() / speed + geometry.extra_path(trace));
  }
  return paths;
}

bool Envelope::meets_aperture(const Leg& leg, Index trace) const {
  if (leg.aperture.f_number == 0 || leg.wave == Wave::focused) return true;
  const Element<double> element = leg.element(trace);
  const double slack = kApertureSlack * (furthest({}).length() + element.centre.length());
  const double depth = along(element.normal).high - dot(element.centre, element.normal) + slack;
  const Point aside = element.normal == Point{0, 0, 1} ? nearest(element.centre) : Point{};
  return 2 * leg.aperture.f_number * std::max(aside.x, aside.y) <= depth;
}

Span Envelope::straight_paths(const Leg& leg, Index trace) const {
  const Point position = leg.positions[trace];
  if (leg.wave == Wave::plane) return along(position);
  if (leg.wave == Wave::spherical) return {nearest(position).length(), furthest(position).length()};
  const Point focus = leg.foci[trace];
  const double to_focus = (focus - position).length();
  return {to_focus - furthest(focus).length(), to_focus + furthest(focus).length()};
}

Span Envelope::along(Point direction) const {
  const auto end = [&](bool is_high) {
    const Point parts = each(direction, [&](const std::vector<double>& values, double slope) {
      return slope * ((slope >= 0) == is_high ? values.back() : values.front());
    });
    return parts.x + parts.y + parts.z;
  };
  return {end(false), end(true)};
}

Point Envelope::nearest(Point point) const {
  return each(point, [](const std::vector<double>& values, double from) {
    const auto above = std::lower_bound(values.begin(), values.end() - 1, from);
    return std::min(std::abs(*above - from), std::abs(*(above == values.begin() ? above : above - 1) - from));
  });
}

Point Envelope::furthest(Point point) const {
  return each(point,
              [](const auto& values, double from) { return std::max(from - values.front(), values.back() - from); });
}

}  // namespace refocal::backproject
