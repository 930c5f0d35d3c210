#include "ops/layout/reshape.hpp"

#include <numeric>

#include "engine/core/error.hpp"
#include "engine/graph/graph.hpp"
#include "ops/layout/strided_copy.hpp"
#include "ops/stateless_step.hpp"

namespace refocal {
namespace {

/// The elements in one step along the first of these axes.
Index slab_elements(const Shape& shape, Interval axes) {
  return axes.size == 0 ? 1 : element_count(shape, axes.begin + 1, axes.end());
}

/// What a region holds of a group's elements, when those are counted in order.
Interval flat_run(const Region& region, Interval axes) {
  if (axes.size == 0) return {0, 1};
  const Index slab = slab_elements(shape_of(region), axes);
  return {region[axes.begin].begin * slab, region[axes.begin].size * slab};
}

/// A factor near the root of a long extent, or 1 if the extent is short or prime.
Index middle_factor(Index extent) {
  constexpr Index kShortLine = 16 * kKiB;
  Index factor = 1;
  for (Index trial = 2; extent > kShortLine && trial <= kShortLine && trial * trial <= extent; ++trial) {
    if (extent % trial == 0) factor = trial;
  }
  return factor;
}

/// The shapes through which these axes become one. Each differs from the last by one split or join of a short axis.
std::vector<Shape> route_to_flat(Shape extents) {
  std::vector<Shape> route{extents};
  while (extents.size() > 1) {
    if (const Index factor = middle_factor(extents[1]); factor > 1) {
      extents[1] /= factor;
      extents.insert(extents.begin() + 2, factor);
    } else {
      extents[1] *= extents[0];
      extents.erase(extents.begin());
    }
    route.push_back(extents);
  }
  return route;
}

Signature reshape_signature(const ArraySpec& input, const Shape& shape, const std::vector<AxisGroup>& groups) {
  Signature signature = Signature::elementwise("reshape", shape, input.dtype);
  signature.inputs[0].assign(input.rank(), {});
  signature.position_free = true;
  for (const auto& [from, to] : groups) {
    if (from.size == 0 || to.size == 0 || input.elements() == 0) continue;
    // Slab i of the result is the elements from i * stride on, which lie in the input's slabs of `divisor` elements.
    const Index common = std::gcd(slab_elements(shape, to), slab_elements(input.shape, from));
    const Index stride = slab_elements(shape, to) / common;
    const Index divisor = slab_elements(input.shape, from) / common;
    signature.inputs[0][from.begin] = {
        to.begin, {.taps = ceil_div(stride - 1, divisor) + 1, .stride = stride, .divisor = divisor}};
    signature.domain[to.begin].worthwhile = ceil_div(divisor, stride);
    for (Index axis = to.begin + 1; axis < to.end(); ++axis) signature.domain[axis].divisible = false;
  }
  return signature;
}

class Reshape final : public StatelessStep {
 public:
  Reshape(const ArraySpec& input, const Shape& shape, std::vector<AxisGroup> groups)
      : StatelessStep(reshape_signature(input, shape, groups)), groups_(std::move(groups)) {}

  std::vector<ArrayId> unfold(Graph& graph, const std::vector<ArrayId>& inputs) const override {
    ArrayId array = inputs[0];
    const Shape source = graph.arrays[array].shape;
    const Shape target = signature().extents();
    if (element_count(target) == 0) return {};
    for (const auto& [from, to] : groups_) {
      std::vector<Shape> route = route_to_flat({source.begin() + from.begin, source.begin() + from.end()});
      const std::vector<Shape> back = route_to_flat({target.begin() + to.begin, target.begin() + to.end()});
      route.insert(route.end(), back.rbegin(), back.rend());
      for (const Shape& extents : route) {
        Shape shape(target.begin(), target.begin() + to.begin);
        shape.insert(shape.end(), extents.begin(), extents.end());
        shape.insert(shape.end(), source.begin() + from.end(), source.end());
        if (shape != graph.arrays[array].shape) array = graph.apply(make_reshape(graph.arrays[array], shape), array);
      }
    }
    return array == inputs[0] ? std::vector<ArrayId>{} : std::vector{array};
  }

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    const Index element_bytes = signature().outputs[0].dtype.bytes();
    Shape box(groups_.size());
    Shape strides(groups_.size());
    Index start = 0;
    Index stride = 1;
    for (std::size_t i = groups_.size(); i-- > 0;) {
      const Interval loaded = flat_run(launch.inputs[0].region, groups_[i].from);
      const Interval wanted = flat_run(launch.domain, groups_[i].to);
      box[i] = wanted.size;
      strides[i] = stride;
      start += (wanted.begin - loaded.begin) * stride;
      stride *= loaded.size;
    }
    copy_strided(stream, box, strides, element_bytes, launch.inputs[0].data + start * element_bytes,
                 launch.outputs[0].data);
  }

  std::vector<AxisGroup> groups_;
};

}  // namespace

std::vector<AxisGroup> group_axes(const Shape& from, const Shape& to) {
  REFOCAL_CHECK(element_count(from) == element_count(to));
  if (element_count(from) == 0) return {{{0, std::ssize(from)}, {0, std::ssize(to)}}};
  std::vector<AxisGroup> groups;
  for (Index source = 0, target = 0; source < std::ssize(from) || target < std::ssize(to);) {
    const bool source_is_unit = source < std::ssize(from) && from[source] == 1;
    const bool target_is_unit = target < std::ssize(to) && to[target] == 1;
    AxisGroup group{{source, source_is_unit || !target_is_unit ? 1 : 0},
                    {target, target_is_unit || !source_is_unit ? 1 : 0}};
    const auto surplus = [&] {
      return element_count(from, source, group.from.end()) - element_count(to, target, group.to.end());
    };
    while (surplus() != 0) ++(surplus() < 0 ? group.from : group.to).size;
    source = group.from.end();
    target = group.to.end();
    groups.push_back(group);
  }
  return groups;
}

std::shared_ptr<const Step> make_reshape(const ArraySpec& input, const Shape& shape) {
  return std::make_shared<Reshape>(input, shape, group_axes(input.shape, shape));
}

}  // namespace refocal
