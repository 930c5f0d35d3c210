#include "engine/planning/planner.hpp"

#include <utility>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/planning/tiler.hpp"

namespace refocal {
namespace {

Index constant_bytes(const Graph& graph) {
  Index bytes = 0;
  for (const Node& node : graph.nodes) bytes += node.step->constant_bytes();
  return bytes;
}

[[noreturn]] void refuse_caps(const Graph& graph, const MemoryUse& caps) {
  const MemoryUse least = least_memory(graph);
  std::vector<std::string> faults;
  const auto compare = [&](const char* key, Index cap, Index needed) {
    if (cap >= needed) return;
    faults.push_back(text("{} = {} is too small; {} would work", key, format_bytes(cap), format_bytes(needed)));
  };
  compare("memory", caps.device, least.device);
  compare("host_memory", caps.host, least.host);
  REFOCAL_CHECK(!faults.empty());
  throw InputError(join(faults, ", and "));
}

/// The first seam after `first` across which chunks would be so much larger that little could overlap; or else the end.
std::size_t furthest_end(const Graph& graph, std::size_t first, const Limits& limits) {
  constexpr double kMostGrowth = 4;
  const auto excess = [&](std::size_t from, std::size_t to) { return Tiler(graph.slice(from, to)).excess(limits); };
  std::vector<std::size_t> ends;
  std::ranges::copy_if(graph.seams, std::back_inserter(ends),
                       [&](std::size_t seam) { return seam > first && seam < graph.nodes.size(); });
  ends.push_back(graph.nodes.size());
  for (std::size_t i = 0; i + 1 < ends.size(); ++i) {
    const double apart = std::max(excess(first, ends[i]), excess(ends[i], ends[i + 1]));
    if (excess(first, ends[i + 1]) > kMostGrowth * apart) return ends[i];
  }
  return ends.back();
}

/// Each pass takes as many steps as fit, because every further pass is a round trip through the host.
std::vector<Pass> group_into_passes(const Graph& graph, const Limits& limits) {
  Limits left = limits;
  left.caps.device -= constant_bytes(graph);
  std::vector<Pass> passes;
  for (std::size_t first = 0, last = furthest_end(graph, 0, limits); first < graph.nodes.size();) {
    if (std::optional<Pass> pass = Tiler(graph.slice(first, last)).fit(left)) {
      passes.push_back(std::move(*pass));
      first = std::exchange(last, furthest_end(graph, last, limits));
    } else if (--last == first) {
      refuse_caps(graph, limits.caps);
    }
  }
  return passes;
}

void place_intermediates(Plan& plan, Index host_cap) {
  std::vector<Index> in_memory(plan.passes.size(), plan.workspace.host);
  std::vector<Index> on_disk(plan.passes.size(), 0);
  for (std::size_t writer = 0; writer < plan.passes.size(); ++writer) {
    for (const ArrayId array : plan.passes[writer].graph.outputs) {
      Intermediate stored{.array = array, .first_pass = writer, .last_pass = writer};
      for (std::size_t reader = writer + 1; reader < plan.passes.size(); ++reader) {
        if (contains(plan.passes[reader].graph.inputs, array)) stored.last_pass = reader;
      }
      if (stored.last_pass == writer) continue;
      const Index bytes = plan.graph.arrays[array].bytes();
      // Intermediates only end from here on, so the writer's pass is the fullest of this one's life.
      stored.on_disk = in_memory[writer] + bytes > host_cap;
      for (std::size_t pass = writer; pass <= stored.last_pass; ++pass) {
        (stored.on_disk ? on_disk : in_memory)[pass] += bytes;
      }
      plan.intermediates.push_back(stored);
    }
    plan.peak.host = std::max(plan.peak.host, in_memory[writer]);
    plan.scratch_file_bytes = std::max(plan.scratch_file_bytes, on_disk[writer]);
  }
}

}  // namespace

Index Plan::chunks() const {
  Index total = 0;
  for (const Pass& pass : passes) total += pass.chunks;
  return total;
}

Index Plan::streams() const {
  Index most = 1;
  for (const Pass& pass : passes) most = std::max(most, pass.concurrency.streams);
  return most;
}

Plan make_plan(const Graph& graph, const Limits& limits) {
  REFOCAL_CHECK(limits.streams >= 1 && !graph.nodes.empty() && !graph.outputs.empty());
  Plan plan{.graph = graph, .passes = group_into_passes(graph, limits)};
  for (const Pass& pass : plan.passes) {
    plan.workspace.device = std::max(plan.workspace.device, pass.device_bytes());
    plan.workspace.host = std::max(plan.workspace.host, pass.host_bytes());
  }
  plan.peak.device = plan.workspace.device + constant_bytes(graph);
  place_intermediates(plan, limits.caps.host);
  return plan;
}

MemoryUse least_memory(const Graph& graph) {
  MemoryUse least;
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    const Pass pass = Tiler(graph.slice(index, index + 1)).smallest();
    least = {std::max(least.device, pass.device_bytes()), std::max(least.host, pass.host_bytes())};
  }
  least.device += constant_bytes(graph);
  return least;
}

}  // namespace refocal
