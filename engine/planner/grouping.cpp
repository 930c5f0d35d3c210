#include "engine/planner/grouping.hpp"

#include <algorithm>
#include <set>

#include "engine/planner/tiler.hpp"

namespace refocal {
namespace {

/// More are rarely faster together, and planning would take long to find that out.
constexpr std::size_t kMaxNodesPerPass = 48;
constexpr std::size_t kFurthestRetreat = 8;

/// Whether a pass computes some part of a costly step more often than once on each stream.
bool repeats_costly_step(const Pass& pass) {
  const Shape counts = tile_counts(pass.last_step().extents(), pass.tile);
  for (std::size_t node = 0; node < pass.graph.nodes.size(); ++node) {
    if (!pass.graph.nodes[node].step->signature().is_costly) continue;
    Index repeats = pass.chunks / (pass.invariant_nodes[node] ? pass.invariant_reuse : 1);
    for (std::size_t axis = 0; axis < counts.size(); ++axis) {
      if (const std::optional<Cut>& cut = pass.cuts[axis]; cut && cut->moves_node[node])
        repeats /= std::max<Index>(counts[axis], 1);
    }
    if (repeats > 1) return true;
  }
  return false;
}

class Grouper {
 public:
  Grouper(const Graph& graph, const Limits& limits) : graph_(graph), limits_(limits) {
    limits_.caps.device -= graph.constant_bytes();
  }

  [[nodiscard]] std::optional<Pass> longest_from(std::size_t first) const {
    for (std::size_t last = furthest_end(first); last > first; --last) {
      if (std::optional<Pass> pass = fit(first, last)) return pass;
    }
    return std::nullopt;
  }

  /// Hands the last steps of a pass to the next, if less is then stored between them: padding, above all.
  void retreat(std::size_t first, Pass& earlier, Pass& later) const {
    const std::size_t border = earlier.end;
    const auto is_no_worse = [&](std::size_t from, std::size_t to, std::size_t old_from, std::size_t old_to) {
      return excess(from, to) <= 2 * excess(old_from, old_to);
    };
    for (std::size_t trial = border - 1; trial > first && border - trial <= kFurthestRetreat; --trial) {
      if (stored_bytes(graph_.slice(first, trial)) >= stored_bytes(earlier.graph)) continue;
      if (!is_no_worse(first, trial, first, border) || !is_no_worse(trial, later.end, border, later.end)) continue;
      std::optional<Pass> shorter = fit(first, trial);
      std::optional<Pass> longer = fit(trial, later.end);
      if (!shorter || !longer) continue;
      earlier = std::move(*shorter);
      later = std::move(*longer);
    }
  }

 private:
  static Index stored_bytes(const Graph& pass) {
    Index bytes = 0;
    for (const ArrayId array : pass.outputs) bytes += pass.arrays[array].bytes();
    return bytes;
  }

  [[nodiscard]] Tiler tiler(std::size_t first, std::size_t last) const {
    return Tiler(as_it_runs(graph_.slice(first, last), limits_.fusion));
  }

  [[nodiscard]] std::optional<Pass> fit(std::size_t first, std::size_t last) const {
    std::optional<Pass> pass = tiler(first, last).fit(limits_);
    if (!pass || repeats_costly_step(*pass)) return std::nullopt;
    pass->end = last;
    return pass;
  }

  [[nodiscard]] double excess(std::size_t first, std::size_t last) const { return tiler(first, last).excess(limits_); }

  /// Whether more than one of these nodes has no reader among them, so that branches are yet to join.
  [[nodiscard]] bool has_loose_branches(std::size_t first, std::size_t last) const {
    std::set<ArrayId> read;
    Index ends = 0;
    for (std::size_t index = last; index-- > first;) {
      const Node& node = graph_.nodes[index];
      ends += std::ranges::none_of(node.outputs, [&](ArrayId array) { return read.contains(array); }) ? 1 : 0;
      read.insert(node.inputs.begin(), node.inputs.end());
    }
    return ends > 1;
  }

  /// The first pass boundary after `first` across which chunks would be so much larger that little could overlap, if
  /// any.
  [[nodiscard]] std::size_t furthest_end(std::size_t first) const {
    constexpr double kMaxGrowth = 4;
    const std::size_t limit = std::min(graph_.nodes.size(), first + kMaxNodesPerPass);
    std::vector<std::size_t> ends;
    std::ranges::copy_if(graph_.pass_boundaries, std::back_inserter(ends),
                         [&](std::size_t pass_boundary) { return pass_boundary > first && pass_boundary < limit; });
    ends.push_back(limit);
    if (ends.size() == 1) return limit;
    std::size_t furthest = ends.front();
    double apart = excess(first, furthest);
    for (std::size_t i = 1; i < ends.size(); ++i) {
      apart = std::max(apart, excess(ends[i - 1], ends[i]));
      if (const double together = excess(first, ends[i]); together <= kMaxGrowth * apart) {
        furthest = ends[i];
        apart = together;
      } else if (!has_loose_branches(first, ends[i])) {
        break;  // Branches that cannot be cut alike may be once they have joined, but a chain only gets worse.
      }
    }
    return furthest;
  }

  const Graph& graph_;
  Limits limits_;
};

}  // namespace

std::optional<std::vector<Pass>> group_into_passes(const Graph& graph, const Limits& limits) {
  const Grouper grouper(graph, limits);
  std::vector<Pass> passes;
  while (passes.empty() || passes.back().end < graph.nodes.size()) {
    std::optional<Pass> next = grouper.longest_from(passes.empty() ? 0 : passes.back().end);
    if (!next) return std::nullopt;
    if (!passes.empty()) grouper.retreat(passes.size() > 1 ? passes.end()[-2].end : 0, passes.back(), *next);
    passes.push_back(std::move(*next));
  }
  return passes;
}

}  // namespace refocal
