#include "engine/planner/coverage.hpp"

#include "engine/core/error.hpp"

namespace refocal {
namespace {

/// Gives the inputs that a window needs for some outputs, on an input axis of this extent.
using Widen = Interval (*)(const Window& window, Interval outputs, Index extent);

/// Whether an array comes from a source and has one reader, so that nothing else needs what that one leaves out.
bool is_read_once(const Graph& pass, ArrayId array) {
  Index readers = 0;
  for (const Node& node : pass.nodes) readers += std::ranges::count(node.inputs, array);
  return readers == 1 && contains(pass.inputs, array);
}

/// Follows a chunk back from the last step to the pass's inputs.
class ChunkTracer {
 public:
  ChunkTracer(const Graph& pass, const Cuts& cuts, const Region& chunk, Widen widen)
      : pass_(pass),
        widen_(widen),
        coverage_{std::vector<Region>(pass.nodes.size()), std::vector<Region>(pass.arrays.size())} {
    const Signature& last = pass.nodes.back().step->signature();
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      if (chunk[axis].size == last.domain[axis].extent) continue;
      const std::optional<Cut>& cut = cuts[axis];
      REFOCAL_CHECK(cut.has_value());
      made_.emplace_back(&*cut, chunk[axis]);
      for (const Argument& argument : cut->cropped) coverage_.cropped[argument];
    }
    coverage_.nodes.back() = chunk;
  }

  Coverage trace() && {
    for (std::size_t index = pass_.nodes.size(); index-- > 0;) {
      if (index + 1 < pass_.nodes.size()) cover_domain(index);
      cover_outputs(index);
      cover_inputs(index);
    }
    for (const auto& [cut, interval] : made_) {
      for (std::size_t i = 0; i < pass_.inputs.size() && !cut->cropped.empty(); ++i) {
        const ArrayId array = pass_.inputs[i];
        if (!is_read_once(pass_, array)) apply(cut->input_demands[i], interval, coverage_.arrays[array]);
      }
      for (const auto& [array, axis] : cut->trimmed)
        coverage_.trimmed.try_emplace(array, coverage_.arrays[array]).first->second[axis] = interval;
    }
    return std::move(coverage_);
  }

 private:
  /// A step that runs on the whole of an axis gets the whole of its input there.
  [[nodiscard]] Interval follow(const Link& link, Interval outputs) const {
    if (outputs.size == link.domain_extent) return {0, link.array_extent};
    return link.is_identity() ? outputs : widen_(link.window, outputs, link.array_extent);
  }

  void apply(const Demand& demand, Interval interval, Region& region) const {
    for (const Link& link : demand.links) interval = follow(link, interval);
    if (demand.axis) region[*demand.axis] = interval;
  }

  void cover_domain(std::size_t index) {
    const Node& node = pass_.nodes[index];
    const Signature& signature = node.step->signature();
    Region& domain = coverage_.nodes[index] = whole(signature.extents());
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const Region& wanted = coverage_.arrays[node.outputs[i]];
      for (std::size_t axis = 0; axis < wanted.size(); ++axis) domain[signature.outputs[i].axes[axis]] = wanted[axis];
    }
    for (const auto& [cut, interval] : made_) {
      for (const auto& [demanded, demand] : cut->node_demands) {
        if (demanded == index) apply(demand, interval, domain);
      }
    }
  }

  void cover_outputs(std::size_t index) {
    const Node& node = pass_.nodes[index];
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      Region& made = coverage_.arrays[node.outputs[i]];
      made.clear();
      for (const std::size_t axis : node.step->signature().outputs[i].axes)
        made.push_back(coverage_.nodes[index][axis]);
    }
  }

  void cover_inputs(std::size_t index) {
    const Node& node = pass_.nodes[index];
    const Signature& signature = node.step->signature();
    const Region& domain = coverage_.nodes[index];
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      Region needed = whole(pass_.arrays[node.inputs[i]].shape);
      for (std::size_t axis = 0; axis < needed.size(); ++axis) {
        const auto& [follows, window] = signature.inputs[i][axis];
        if (!follows) continue;
        const Link link{window, signature.domain[*follows].extent, needed[axis].size};
        const bool selects = window.taps == 1 && window.boundary == Boundary::zero && link.domain_extent > 0 &&
                             link.domain_extent < link.array_extent;
        needed[axis] = selects && is_read_once(pass_, node.inputs[i])
                           ? widen_(window, domain[*follows], link.array_extent)
                           : follow(link, domain[*follows]);
      }
      if (const auto crop = coverage_.cropped.find({index, i}); crop != coverage_.cropped.end()) crop->second = needed;
      coverage_.arrays[node.inputs[i]] = std::move(needed);
    }
  }

  const Graph& pass_;
  Widen widen_;
  /// The cuts that this chunk makes, each with the chunk's interval along its axis.
  std::vector<std::pair<const Cut*, Interval>> made_;
  Coverage coverage_;
};

}  // namespace

const Region& Coverage::transferred(ArrayId array) const {
  const auto found = trimmed.find(array);
  return found != trimmed.end() ? found->second : arrays[array];
}

Coverage cover(const Graph& pass, const Cuts& cuts, const Region& chunk) {
  const Widen exactly = [](const Window& window, Interval outputs, Index extent) {
    return window.inputs_for(outputs, extent);
  };
  return ChunkTracer(pass, cuts, chunk, exactly).trace();
}

Coverage cover_at_most(const Graph& pass, const Cuts& cuts, const Shape& tile) {
  const Widen at_most = [](const Window& window, Interval outputs, Index extent) {
    return Interval{0, window.max_inputs_for(outputs.size, extent)};
  };
  return ChunkTracer(pass, cuts, whole(tile), at_most).trace();
}

}  // namespace refocal
