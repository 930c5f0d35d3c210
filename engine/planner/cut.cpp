#include "engine/planner/cut.hpp"

#include <map>
#include <set>
#include <utility>

namespace refocal {
namespace {

/// How far from its own position an output can read through these links. Nothing if one has a stride.
std::optional<Index> radius_of(std::span<const Link> links) {
  Index radius = 0;
  for (const auto& [window, domain_extent, array_extent] : links) {
    if (!window.has_unit_stride()) return std::nullopt;
    // An output beyond the array's end reads a mirror image, which lies up to twice as far away as that end.
    radius += std::max(-window.offset, window.offset + window.taps - 1) + 2 * std::abs(domain_extent - array_extent);
  }
  return radius;
}

/// A demand that contains both: what they have in common, and then one window as wide as the rest of either.
std::optional<Demand> unite(const Demand& first, const Demand& second) {
  if (first == second) return first;
  if (first.axis != second.axis) return std::nullopt;
  const auto [first_rest, second_rest] = std::ranges::mismatch(first.links, second.links);
  const std::optional<Index> first_radius = radius_of({first_rest, first.links.end()});
  const std::optional<Index> second_radius = radius_of({second_rest, second.links.end()});
  if (!first_radius || !second_radius) return std::nullopt;
  const Index radius = std::max(*first_radius, *second_radius);
  const Boundary boundary = first.wraps() || second.wraps() ? Boundary::circular : Boundary::replicate;
  const bool first_goes_on = first_rest != first.links.end();
  Demand both{first.axis, {first.links.begin(), first_rest}};
  both.links.push_back({{-radius, 2 * radius + 1, boundary},
                        (first_goes_on ? first_rest : second_rest)->domain_extent,
                        (first_goes_on ? first : second).links.back().array_extent});
  return both;
}

/// For each node, the axes of its domain that are tied to this axis of the last node, through any arrays and steps.
std::vector<std::set<std::size_t>> tied_axes(const Graph& pass, std::size_t axis) {
  std::vector<std::set<std::size_t>> of_nodes(pass.nodes.size());
  std::map<ArrayId, std::set<std::size_t>> of_arrays;
  of_nodes.back().insert(axis);
  for (bool grows = true; std::exchange(grows, false);) {
    for (std::size_t index = pass.nodes.size(); index-- > 0;) {
      const auto tie = [&](std::size_t domain_axis, ArrayId array, std::size_t array_axis) {
        if (of_nodes[index].contains(domain_axis) == of_arrays[array].contains(array_axis)) return;
        of_nodes[index].insert(domain_axis);
        of_arrays[array].insert(array_axis);
        grows = true;
      };
      const auto& [step, inputs, outputs] = pass.nodes[index];
      const Signature& signature = step->signature();
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        for (std::size_t along = 0; along < signature.outputs[i].axes.size(); ++along)
          tie(signature.outputs[i].axes[along], outputs[i], along);
      }
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        for (std::size_t along = 0; along < signature.inputs[i].size(); ++along) {
          if (const std::optional<std::size_t> follows = signature.inputs[i][along].follows)
            tie(*follows, inputs[i], along);
        }
      }
    }
  }
  return of_nodes;
}

/// Follows one cut backwards through a pass. Each method that returns a bool says whether the cut is still possible.
class CutTracer {
 public:
  CutTracer(const Graph& pass, std::size_t axis)
      : pass_(pass),
        axis_(axis),
        extent_(pass.nodes.back().step->signature().domain[axis].extent),
        cut_{std::vector<bool>(pass.nodes.size()), std::vector<bool>(pass.arrays.size())} {}

  std::optional<Cut> trace() {
    for (std::size_t index = pass_.nodes.size(); index-- > 0;) {
      const std::optional<Demand> domain = is_read(index) ? demand_of_readers(index) : demand_of_branch_end(index);
      if (!domain || !can_run(index, *domain) || !ask_for_inputs(index, *domain)) return std::nullopt;
    }
    for (const ArrayId array : pass_.inputs) {
      std::optional<Demand> demand = requests_.at(array).front().demand;
      for (const Request& request : requests_.at(array)) demand = demand ? unite(*demand, request.demand) : demand;
      if (!demand) return std::nullopt;
      settle(array, cut_.input_demands.emplace_back(*demand));
    }
    return cut_;
  }

 private:
  struct Request {
    Argument reader;
    Demand demand;
  };

  [[nodiscard]] bool is_read(std::size_t index) const {
    return std::ranges::any_of(pass_.nodes[index].outputs, [&](ArrayId array) { return requests_.contains(array); });
  }

  [[nodiscard]] bool is_stored(ArrayId array) const { return contains(pass_.outputs, array); }

  /// A node that nothing in the pass reads is cut just as the last one is, along the axis that is tied to that one's.
  std::optional<Demand> demand_of_branch_end(std::size_t index) {
    const Node& node = pass_.nodes[index];
    const Signature& signature = node.step->signature();
    Demand demand{axis_};
    if (index + 1 < pass_.nodes.size()) {
      if (std::ranges::none_of(node.outputs, [&](ArrayId array) { return is_stored(array); })) return Demand{};
      if (tied_.empty()) tied_ = tied_axes(pass_, axis_);
      if (tied_[index].size() != 1 || tied_.back().size() != 1) return std::nullopt;
      demand.axis = *tied_[index].begin();
      if (signature.domain[*tied_[index].begin()].extent != extent_) return std::nullopt;
      cut_.node_demands.emplace_back(index, demand);
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      cut_.moves_array[node.outputs[i]] = contains(signature.outputs[i].axes, demand.axis);
      if (!cut_.moves_array[node.outputs[i]] && is_stored(node.outputs[i])) cut_.accumulated.push_back(node.outputs[i]);
    }
    return demand;
  }

  /// Each node runs once for a chunk, on as much of its domain as all of its readers and sinks need together.
  std::optional<Demand> demand_of_readers(std::size_t index) {
    const Node& node = pass_.nodes[index];
    const Signature& signature = node.step->signature();
    std::optional<Demand> domain;
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      for (Request request : requests_[node.outputs[i]]) {
        if (request.demand.axis) request.demand.axis = signature.outputs[i].axes[*request.demand.axis];
        domain = unite(domain.value_or(request.demand), request.demand);
        if (!domain) return std::nullopt;
      }
    }
    if (domain && std::ranges::any_of(node.outputs, [&](ArrayId array) { return is_stored(array); })) {
      // Chunks must write each element of a stored array once.
      if (!domain->axis || signature.domain[*domain->axis].extent != extent_) return std::nullopt;
      domain = unite(*domain, {domain->axis});
    }
    if (!domain) return std::nullopt;
    return settle_outputs(index, *domain) ? domain : std::nullopt;
  }

  bool settle_outputs(std::size_t index, const Demand& domain) {
    const Node& node = pass_.nodes[index];
    bool is_widened = false;
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const ArrayId array = node.outputs[i];
      const std::vector<std::size_t>& axes = node.step->signature().outputs[i].axes;
      const std::size_t along = std::ranges::find(axes, domain.axis) - axes.begin();
      if (along == axes.size() && is_stored(array)) return false;
      is_widened = settle(array, along < axes.size() ? Demand{along, domain.links} : Demand{}) || is_widened;
      if (is_stored(array) && !domain.links.empty()) cut_.trimmed.emplace_back(array, along);
    }
    if (is_widened) cut_.node_demands.emplace_back(index, domain);
    return true;
  }

  /// Notes what the chunk has of an array. Returns whether that is more than some reader asked for.
  bool settle(ArrayId array, const Demand& demand) {
    cut_.moves_array[array] = demand.axis.has_value();
    Index halo = 0;
    for (const Link& link : demand.links) halo += link.window.halo();
    cut_.halo = std::max(cut_.halo, halo);
    const std::size_t cropped_before = cut_.cropped.size();
    for (const Request& request : requests_[array]) {
      if (request.demand != demand) cut_.cropped.push_back(request.reader);
    }
    return cut_.cropped.size() > cropped_before;
  }

  bool can_run(std::size_t index, const Demand& domain) {
    cut_.moves_node[index] = domain.axis.has_value();
    if (!domain.axis) return true;
    const Signature& signature = pass_.nodes[index].step->signature();
    cut_.worthwhile = std::max(cut_.worthwhile, signature.domain[*domain.axis].worthwhile);
    cut_.preferred = std::max(cut_.preferred, signature.domain[*domain.axis].preferred);
    return signature.domain[*domain.axis].divisible && (signature.position_free || !domain.wraps());
  }

  bool ask_for_inputs(std::size_t index, const Demand& domain) {
    const Node& node = pass_.nodes[index];
    const Signature& signature = node.step->signature();
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Shape& shape = pass_.arrays[node.inputs[i]].shape;
      Demand demand;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const auto& [follows, window] = signature.inputs[i][axis];
        if (!follows || follows != domain.axis) continue;
        demand = {axis, domain.links};
        const Link link{window, signature.domain[*follows].extent, shape[axis]};
        if (link.is_identity()) continue;
        if (domain.wraps()) return false;
        if (demand.links.empty()) cut_.alignment = std::max(cut_.alignment, window.divisor);
        demand.links.push_back(link);
        cut_.widest_step_halo = std::max(cut_.widest_step_halo, window.halo());
      }
      requests_[node.inputs[i]].push_back({{index, i}, std::move(demand)});
    }
    return true;
  }

  const Graph& pass_;
  std::size_t axis_;
  Index extent_;
  Cut cut_;
  std::map<ArrayId, std::vector<Request>> requests_;
  /// Found only if the pass has several ends.
  std::vector<std::set<std::size_t>> tied_;
};

}  // namespace

Cuts find_cuts(const Graph& pass) {
  Cuts cuts;
  std::vector<ArrayId> accumulated;
  for (std::size_t axis = 0; axis < pass.nodes.back().step->signature().domain.size(); ++axis) {
    std::optional<Cut>& cut = cuts.emplace_back(CutTracer(pass, axis).trace());
    if (!cut || cut->accumulated.empty()) continue;
    // One order of chunks must complete each tile of every accumulated output before it starts the next.
    if (accumulated.empty()) accumulated = cut->accumulated;
    if (cut->accumulated != accumulated) cut.reset();
  }
  return cuts;
}

}  // namespace refocal
