#include "engine/fusion/loops.hpp"

#include <algorithm>

#include "engine/fusion/frames.hpp"

namespace refocal {
namespace {

/// Whether an operand lacks both of these domain axes, or has `slower` just before `faster`.
bool runs_evenly(const Term& operand, std::size_t slower, std::size_t faster) {
  if (const auto* const position = operand.as<Term::Position>())
    return position->axis != slower && position->axis != faster;
  if (const auto* const reframing = operand.as<Term::Reframing>())
    return reframing->axis != slower && reframing->axis != faster;
  const auto* const input = operand.as<Term::Input>();
  if (input == nullptr) return true;
  auto axes = input->axes;
  std::erase(axes, std::nullopt);
  const auto place = std::ranges::find(axes, slower);
  if (place == axes.end()) return std::ranges::count(axes, faster) == 0;
  return place + 1 != axes.end() && place[1] == faster;
}

}  // namespace

std::optional<std::size_t> KernelLoop::axis_of(const Term::Input& input) const {
  const auto found = std::ranges::find(input.axes, last);
  return found != input.axes.end() ? std::optional<std::size_t>(found - input.axes.begin()) : std::nullopt;
}

std::vector<KernelLoop> loops_of(const Term& term, const Signature& signature, std::optional<std::size_t> transformed) {
  const Shape shape = signature.extents();
  const auto stands_alone = [&](std::size_t axis) {
    return axis == transformed || std::ranges::any_of(signature.inputs, [&](const std::vector<AxisUse>& uses) {
             const std::optional<Frames> frames = Frames::of(uses);
             return frames && frames->axis == axis;
           });
  };
  std::vector<KernelLoop> loops;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1 && !stands_alone(axis)) continue;
    bool continues = !loops.empty() && !stands_alone(axis) && !stands_alone(loops.back().first);
    term.for_each([&](const Term& part) { continues = continues && runs_evenly(part, axis, loops.back().first); });
    if (continues) {
      loops.back().first = axis;
    } else {
      loops.push_back({axis, axis});
    }
  }
  if (loops.empty()) loops.emplace_back();
  std::ranges::stable_partition(loops, [&](const KernelLoop& loop) { return loop.last == transformed; });
  return loops;
}

}  // namespace refocal
