#include "io/formats/zarr/output/ome.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/colour_axis.hpp"
#include "engine/core/even_step.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace refocal::zarr {
namespace {

/// OME-Zarr allows an axis of time, then one of channels or of any other kind, and then two or three of space.
enum class Role : std::uint8_t { time, other, space };

bool is_channel(const Axis& axis) { return axis.name == "c" || axis.name == "channel" || axis.name == kColourAxis; }

std::optional<Role> role_of(const Axis& axis) {
  if (!axis.is_known()) return std::nullopt;
  if (size_in("s", axis.unit) || axis.name == "t" || axis.name == "time") return Role::time;
  return size_in("m", axis.unit) || axis.name == "z" ? Role::space : Role::other;
}

/// Of the allowed orders, the one that suits most axes. It is empty if the array is no image.
std::vector<Role> choose_roles(const std::vector<Axis>& axes) {
  using enum Role;
  if (axes.size() < 2 || axes.back().name == kColourAxis) return {};
  const std::vector<std::vector<Role>> leading{
      {}, {space}, {time}, {other}, {time, space}, {other, space}, {time, other}, {time, other, space}};
  std::vector<Role> best;
  Index best_matches = -1;
  for (std::vector<Role> roles : leading) {
    roles.insert(roles.end(), 2, space);
    if (roles.size() != axes.size()) continue;
    Index matches = 0;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) matches += role_of(axes[axis]) == roles[axis] ? 1 : 0;
    if (std::exchange(best_matches, std::max(best_matches, matches)) < matches) best = roles;
  }
  return best;
}

}  // namespace

std::string obstacle_in_axes(const std::vector<Axis>& axes) {
  const std::vector<Role> roles = choose_roles(axes);
  if (roles.size() < 4) return {};
  const std::size_t third_last = axes.size() - 3;
  if (!is_channel(axes[third_last]) || role_of(axes[third_last - 1]) != Role::space) return {};
  return text("OME-Zarr has its channels before {}; add a transpose with order = [-3, -4, -2, -1]",
              axes[third_last - 1].name);
}

std::string usual_axis_name(const std::vector<Axis>& axes, std::size_t axis) {
  const std::vector<Role> roles = choose_roles(axes);
  if (roles.empty()) return text("dim_{}", axis);
  if (roles[axis] != Role::space) return roles[axis] == Role::time ? "t" : "c";
  return {"xyz"[axes.size() - 1 - axis]};
}

Json describe_image(const std::string& path, const std::vector<Axis>& axes,
                    const std::vector<std::string>& axis_names) {
  const std::vector<Role> roles = choose_roles(axes);
  if (roles.empty()) return nullptr;
  // Viewers show the numbers as they are, and draw an axis without a unit with steps of 1.
  const bool is_microscopic = std::ranges::any_of(axes, [](const Axis& axis) {
    const std::optional<double> step = even_step(axis);
    return step && std::abs(*step) * size_in("m", axis.unit).value_or(HUGE_VAL) < 1e-3;
  });
  Json entries;
  std::vector<double> scales;
  std::vector<double> offsets;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const Axis& axis = axes[index];
    const Role role = roles[index];
    Json entry{{"name", axis_names[index]}};
    if (role != Role::other) entry["type"] = role == Role::time ? "time" : "space";
    if (role == Role::other && is_channel(axis)) entry["type"] = "channel";
    const std::optional<double> step = even_step(axis);
    const bool is_placed = step || axis.coordinates.size() == 1;
    double factor = 1;
    if (const auto metres = size_in("m", axis.unit); metres && is_placed) {
      // All lengths share a unit, whatever their kinds, so that a volume keeps its proportions.
      if (role != Role::time) entry["unit"] = is_microscopic ? "micrometer" : "meter";
      factor = *metres * (is_microscopic ? 1e6 : 1);
    } else if (const auto seconds = size_in("s", axis.unit); seconds && is_placed && role == Role::time) {
      entry["unit"] = "second";
      factor = *seconds;
    }
    scales.push_back(step ? *step * factor : 1);
    offsets.push_back(is_placed ? axis.coordinates.front() * factor : 0);
    entries.push_back(std::move(entry));
  }
  const Json level{{"path", path},
                   {"coordinateTransformations",
                    {{{"type", "scale"}, {"scale", scales}}, {{"type", "translation"}, {"translation", offsets}}}}};
  const Json image{{"axes", entries}, {"datasets", Json::array({level})}};
  return {{"version", "0.5"}, {"multiscales", Json::array({image})}};
}

}  // namespace refocal::zarr
