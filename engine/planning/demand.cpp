#include "engine/planning/demand.hpp"

#include <map>

namespace refocal {
namespace {

/// Such an axis takes the domain's interval as it is, even a wrapped one.
bool is_one_to_one(const DomainAxis& followed, const Window& window, Index extent) {
  return window.is_pointwise() && extent == followed.extent;
}

/// Whether an array comes from a source and has one reader, so that nothing else needs what that one leaves out.
bool is_read_once(const Graph& pass, ArrayId array) {
  Index readers = 0;
  for (const Node& node : pass.nodes) readers += std::ranges::count(node.inputs, array);
  return readers == 1 && contains(pass.inputs, array);
}

template <class Widen>
Coverage walk_back(const Graph& pass, const Region& chunk, Widen widen) {
  Coverage coverage{std::vector<Region>(pass.nodes.size()), std::vector<Region>(pass.arrays.size())};
  for (std::size_t index = pass.nodes.size(); index-- > 0;) {
    const Node& node = pass.nodes[index];
    const Signature& signature = node.step->signature();
    Region& domain = coverage.nodes[index];
    domain = index + 1 == pass.nodes.size() ? chunk : whole(signature.extents());
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const Region& wanted = coverage.arrays[node.outputs[i]];
      for (std::size_t axis = 0; axis < wanted.size(); ++axis) domain[signature.outputs[i].axes[axis]] = wanted[axis];
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      Region& made = coverage.arrays[node.outputs[i]];
      made.clear();
      for (const std::size_t axis : signature.outputs[i].axes) made.push_back(domain[axis]);
    }
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      Region needed = whole(pass.arrays[node.inputs[i]].shape);
      for (std::size_t axis = 0; axis < needed.size(); ++axis) {
        const auto& [follows, window] = signature.inputs[i][axis];
        if (!follows) continue;
        if (domain[*follows].size == signature.domain[*follows].extent) {
          const bool crops = window.taps == 1 && window.boundary == Boundary::zero && domain[*follows].size > 0 &&
                             domain[*follows].size < needed[axis].size;
          if (!crops || !is_read_once(pass, node.inputs[i])) continue;
        }
        needed[axis] = is_one_to_one(signature.domain[*follows], window, needed[axis].size)
                           ? domain[*follows]
                           : widen(window, domain[*follows], needed[axis].size);
      }
      coverage.arrays[node.inputs[i]] = std::move(needed);
    }
  }
  return coverage;
}

/// How the cut reaches an array or a domain: along which axis, and through which windows.
struct Reach {
  struct Link {
    Window window;
    Index extent = 0;
    bool operator==(const Link&) const = default;
  };

  std::optional<std::size_t> axis;
  std::vector<Link> links;

  [[nodiscard]] bool wraps() const { return !links.empty() && links.back().window.boundary == Boundary::circular; }
  bool operator==(const Reach&) const = default;
};

/// Follows one cut backwards. Each method says whether the cut is still possible.
class CutTracer {
 public:
  explicit CutTracer(const Graph& pass)
      : pass_(pass), cut_{std::vector<bool>(pass.nodes.size()), std::vector<bool>(pass.arrays.size())} {}

  std::optional<Cut> trace(std::size_t axis) {
    for (std::size_t index = pass_.nodes.size(); index-- > 0;) {
      const Node& node = pass_.nodes[index];
      const bool last = index + 1 == pass_.nodes.size();
      const std::optional<Reach> domain = last ? Reach{.axis = axis} : reach_from_readers(node);
      if (!domain || !can_run(node, *domain) || !tile_outputs(node, *domain, last) || !reach_inputs(node, *domain)) {
        return std::nullopt;
      }
      cut_.moves_node[index] = domain->axis.has_value();
      if (domain->axis)
        cut_.worthwhile = std::max(cut_.worthwhile, node.step->signature().domain[*domain->axis].worthwhile);
    }
    return cut_;
  }

 private:
  /// Nothing if the node's readers want different parts of its domain.
  [[nodiscard]] std::optional<Reach> reach_from_readers(const Node& node) const {
    std::optional<Reach> agreed;
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const auto found = wanted_.find(node.outputs[i]);
      if (found == wanted_.end()) continue;
      Reach reach = found->second;
      if (reach.axis) reach.axis = node.step->signature().outputs[i].axes[*reach.axis];
      if (agreed && *agreed != reach) return std::nullopt;
      agreed = std::move(reach);
    }
    return agreed.value_or(Reach{});
  }

  static bool can_run(const Node& node, const Reach& domain) {
    const Signature& signature = node.step->signature();
    return !domain.axis || (signature.domain[*domain.axis].divisible && (signature.position_free || !domain.wraps()));
  }

  /// Chunks must write each element of a stored array once, unless the last step accumulates into it.
  bool tile_outputs(const Node& node, const Reach& domain, bool last) {
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const bool moves = domain.axis && contains(node.step->signature().outputs[i].axes, *domain.axis);
      cut_.moves_array[node.outputs[i]] = moves;
      if (contains(pass_.outputs, node.outputs[i]) && !last && (!moves || !domain.links.empty())) return false;
    }
    return true;
  }

  /// An array is held once, so all of its readers must want the same part.
  bool reach_inputs(const Node& node, const Reach& domain) {
    const Signature& signature = node.step->signature();
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Shape& shape = pass_.arrays[node.inputs[i]].shape;
      Reach reach;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const auto& [follows, window] = signature.inputs[i][axis];
        if (!follows || follows != domain.axis) continue;
        reach = {axis, domain.links};
        if (is_one_to_one(signature.domain[*follows], window, shape[axis])) continue;
        if (domain.wraps()) return false;
        reach.links.push_back({window, shape[axis]});
      }
      Index halo = 0;
      for (const Reach::Link& link : reach.links) halo += link.window.taps - 1;
      cut_.halo = std::max(cut_.halo, halo);
      cut_.moves_array[node.inputs[i]] = reach.axis.has_value();
      if (wanted_.try_emplace(node.inputs[i], reach).first->second != reach) return false;
    }
    return true;
  }

  const Graph& pass_;
  Cut cut_;
  std::map<ArrayId, Reach> wanted_;
};

}  // namespace

Coverage cover(const Graph& pass, const Region& chunk) {
  return walk_back(pass, chunk, [](const Window& window, Interval outputs, Index extent) {
    return window.inputs_for(outputs, extent);
  });
}

Coverage cover_at_most(const Graph& pass, const Shape& tile) {
  return walk_back(pass, whole(tile), [](const Window& window, Interval outputs, Index extent) {
    return Interval{0, window.most_inputs_for(outputs.size, extent)};
  });
}

std::optional<Cut> trace_cut(const Graph& pass, std::size_t axis) { return CutTracer(pass).trace(axis); }

}  // namespace refocal
