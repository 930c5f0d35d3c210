#include "ops/loop.hpp"

#include <numeric>

#include "engine/backends/cpu/gated_stream.hpp"
#include "engine/core/buffer.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/fusion/fuse.hpp"
#include "engine/graph/operations.hpp"
#include "engine/planner/pass.hpp"

namespace refocal {
namespace {

/// Planning takes time with the square of the number of steps.
constexpr Index kMaxUnrolledSteps = 50'000;

/// Where the arrays of one round lie in the loop's scratch.
struct RoundLayout {
  std::vector<Slot> arrays;
  std::vector<Slot> scratch;
  /// Rounds write in turn to this and to the loop's own output.
  Slot spare;
  Index bytes = 0;
};

/// One round's steps, as they run.
class Round {
 public:
  Round(const Graph& body, const std::optional<Fusion>& fusion)
      : graph_(as_it_runs(body.slice(0, body.nodes.size()), fusion)) {
    graph_.inputs = body.inputs;
    cuts_ = find_cuts(graph_);
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] ArrayId result() const { return graph_.outputs.front(); }

  /// The cut along an axis of the result, if each index there depends on the same index of the inputs alone.
  [[nodiscard]] const Cut* independent_along(std::size_t axis) const {
    const std::optional<Cut>& cut = cuts_[result_axes()[axis]];
    if (!cut || !cut->cropped.empty() || cut->input_demands.front().axis != axis) return nullptr;
    const auto is_direct = [](const Demand& demand) { return demand.links.empty(); };
    return std::ranges::all_of(cut->input_demands, is_direct) ? &*cut : nullptr;
  }

  [[nodiscard]] Coverage cover(const Region& of_result) const { return refocal::cover(graph_, cuts_, box(of_result)); }

  /// Buffers whose lives do not overlap share a bin. Which do so does not depend on the tile, so that a smaller tile
  /// never needs more.
  [[nodiscard]] RoundLayout lay_out(const Shape& of_result) const {
    const Coverage largest = cover_at_most(graph_, cuts_, shape_of(box(whole(of_result))));
    const auto bytes_of = [&](ArrayId array) {
      return ArraySpec{shape_of(largest.arrays[array]), graph_.arrays[array].dtype}.bytes();
    };
    RoundLayout layout{std::vector<Slot>(graph_.arrays.size()), std::vector<Slot>(graph_.nodes.size())};
    std::vector<Bin> bins;
    const auto place = [&](Slot& slot, Index bytes, std::size_t first, std::size_t last) {
      auto bin = std::ranges::find_if(bins, [&](const Bin& other) { return other.last_use < first; });
      if (bin == bins.end()) bin = bins.emplace(bins.end());
      bin->last_use = last;
      bin->slots.push_back(&(slot = {.bytes = round_up(bytes, kBufferAlignment)}));
    };
    place(layout.spare, bytes_of(result()), 0, graph_.nodes.size());
    for (std::size_t index = 0; index < graph_.nodes.size(); ++index) {
      const Node& node = graph_.nodes[index];
      for (const ArrayId array : node.outputs) {
        if (array != result()) place(layout.arrays[array], bytes_of(array), index, last_reader(array, index));
      }
      place(layout.scratch[index], node.step->scratch_bytes(shape_of(largest.nodes[index])), index, index);
    }
    for (const Bin& bin : bins) {
      for (Slot* const slot : bin.slots) slot->offset = layout.bytes;
      layout.bytes += std::ranges::max(bin.slots, {}, &Slot::bytes)->bytes;
    }
    return layout;
  }

 private:
  struct Bin {
    std::size_t last_use = 0;
    std::vector<Slot*> slots;
  };

  [[nodiscard]] const std::vector<std::size_t>& result_axes() const {
    const Node& last = graph_.nodes.back();
    return last.step->signature().outputs.at(std::ranges::find(last.outputs, result()) - last.outputs.begin()).axes;
  }

  /// The part of the last step's domain that makes this part of the result.
  [[nodiscard]] Region box(const Region& of_result) const {
    Region domain = whole(graph_.nodes.back().step->signature().extents());
    for (std::size_t axis = 0; axis < of_result.size(); ++axis) domain[result_axes()[axis]] = of_result[axis];
    return domain;
  }

  [[nodiscard]] std::size_t last_reader(ArrayId array, std::size_t maker) const {
    std::size_t reader = graph_.nodes.size() - 1;
    while (reader > maker && !contains(graph_.nodes[reader].inputs, array)) --reader;
    return reader;
  }

  Graph graph_;
  Cuts cuts_;
};

/// The loop's domain has the rounds as its first axis, and then the result's axes.
template <class Axes>
Axes without_rounds(const Axes& domain) {
  return {domain.begin() + 1, domain.end()};
}

class LoopOperation final : public Operation {
 public:
  LoopOperation(const Round& round, std::optional<std::size_t> gate, Device& device) : round_(round), gate_(gate) {
    PreparedSteps prepared;
    operations_ = prepare_operations(round.graph(), device, prepared);
  }

  void reserve(const Shape& tile) override {
    reserve_for(round_.cover(whole(without_rounds(tile))).nodes, operations_);
  }

  void enqueue(Stream& stream, const Launch& launch) override {
    const Block& output = launch.outputs[0];
    const Coverage coverage = round_.cover(output.region);
    const RoundLayout layout = round_.lay_out(shape_of(output.region));
    const Graph& graph = round_.graph();
    std::vector<ConstBlock> inputs = launch.inputs;
    std::optional<cpu::GatedStream> gated;
    for (Index left = launch.domain[0].size; left > 0; --left) {
      // The last round writes to the output.
      std::byte* const result = left % 2 == 1 ? output.data : launch.scratch.data() + layout.spare.offset;
      const auto made = [&](ArrayId array) {
        return Block{array == round_.result() ? result : launch.scratch.data() + layout.arrays[array].offset,
                     coverage.arrays[array]};
      };
      for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
        Launch part{.domain = coverage.nodes[index],
                    .scratch = launch.scratch.subspan(layout.scratch[index].offset, layout.scratch[index].bytes)};
        for (const ArrayId array : graph.nodes[index].inputs) {
          const std::size_t input = std::ranges::find(graph.inputs, array) - graph.inputs.begin();
          part.inputs.push_back(input < inputs.size() ? inputs[input]
                                                      : ConstBlock{made(array).data, made(array).region});
        }
        for (const ArrayId array : graph.nodes[index].outputs) part.outputs.push_back(made(array));
        if (!is_empty(part.domain)) operations_[index]->enqueue(gated ? *gated : stream, part);
      }
      inputs[0] = {result, output.region};
      if (gate_ && !gated && stream.backend() == Backend::cpu) {
        // This round may prove to be the last.
        const Region all = whole({bytes_in(output.region, round_.result())});
        if (result != output.data) stream.copy({all, all, all, 1}, result, output.data);
        const ConstBlock& gate = inputs[*gate_];
        const auto bytes = static_cast<std::size_t>(bytes_in(gate.region, graph.inputs[*gate_]));
        gated.emplace(dynamic_cast<cpu::Stream&>(stream), std::span(gate.data, bytes), gated_plans_);
      }
    }
  }

  void conclude(Diagnostics& diagnostics) override {
    for (const auto& operation : operations_) operation->conclude(diagnostics);
  }

 private:
  [[nodiscard]] Index bytes_in(const Region& region, ArrayId array) const {
    return ArraySpec{shape_of(region), round_.graph().arrays[array].dtype}.bytes();
  }

  const Round& round_;
  std::optional<std::size_t> gate_;
  cpu::FftPlans gated_plans_;
  Operations operations_;
};

class Loop final : public Step {
 public:
  Loop(Graph body, Round round, Index rounds, std::optional<std::size_t> gate)
      : Step(sign(round, rounds)), body_(std::move(body)), round_(std::move(round)), rounds_(rounds), gate_(gate) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return round_.lay_out(without_rounds(tile)).bytes;
  }

  [[nodiscard]] Index constant_bytes() const override { return body_.constant_bytes(); }

  void check(const Device& device) const override {
    for (const Node& node : body_.nodes) node.step->check(device);
  }

  [[nodiscard]] std::shared_ptr<const Step> fused_inside(const Fusion& fusion) const override {
    return needs_compiler(body_, fusion) ? std::make_shared<Loop>(body_, Round(body_, fusion), rounds_, gate_)
                                         : nullptr;
  }

  void compile(int compute_capability) const override {
    for (const Node& node : round_.graph().nodes) node.step->compile(compute_capability);
  }

  std::vector<ArrayId> unfold(Graph& graph, const std::vector<ArrayId>& inputs) const override {
    const Graph round = body_.unfolded();
    if (rounds_ * std::ssize(round.nodes) > kMaxUnrolledSteps) {
      throw InputError(text("a frame of this loop does not fit in memory, and then it can have {} rounds, not {}",
                            kMaxUnrolledSteps / std::ssize(round.nodes), rounds_));
    }
    std::vector<ArrayId> arguments = inputs;
    for (Index done = 0; done < rounds_; ++done) arguments[0] = graph.splice(round, arguments).front();
    return {arguments[0]};
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<LoopOperation>(round_, gate_, device);
  }

 private:
  static Signature sign(const Round& round, Index rounds) {
    const Graph& graph = round.graph();
    std::vector<std::string> names;
    for (const Node& node : graph.nodes) names.push_back(node.step->signature().name);
    const auto& [shape, dtype] = graph.arrays[round.result()];
    Signature signature{.name = text("{} of: {}", counted(rounds, "round"), join(names, "; ")),
                        .domain = {{.extent = rounds, .divisible = false}},
                        .outputs = {{.dtype = dtype}}};
    for (const ArrayId array : graph.inputs) signature.inputs.emplace_back(graph.arrays[array].rank());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const Cut* const cut = round.independent_along(axis);
      signature.domain.push_back({shape[axis], cut != nullptr, cut != nullptr ? cut->worthwhile : 1});
      signature.outputs[0].axes.push_back(axis + 1);
      for (std::size_t input = 0; cut != nullptr && input < graph.inputs.size(); ++input) {
        if (const std::optional<std::size_t> along = cut->input_demands[input].axis)
          signature.inputs[input][*along].follows = axis + 1;
      }
    }
    const auto points = static_cast<double>(std::max<Index>(element_count(shape), 1));
    for (const Node& node : graph.nodes) {
      const Signature& inner = node.step->signature();
      const double in_single = inner.work_for(inner.extents(), 0);
      signature.work += in_single / points;
      signature.work_in_double += (inner.work_for(inner.extents(), 1) - in_single) / points;
    }
    return signature;
  }

  Graph body_;
  Round round_;
  Index rounds_;
  /// Which of the inputs is LoopBody::gate.
  std::optional<std::size_t> gate_;
};

/// Takes the nodes that depend on the body's start out of the graph, as a graph whose first input is that start.
Graph take_round(Graph& graph, const LoopBody& body) {
  std::vector<bool> varies(graph.arrays.size());
  varies[body.start] = true;
  std::vector<std::size_t> invariant(body.first_node);
  std::iota(invariant.begin(), invariant.end(), 0);
  std::vector<std::size_t> varying;
  for (std::size_t index = body.first_node; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    const bool node_varies = std::ranges::any_of(node.inputs, [&](ArrayId array) { return varies[array]; });
    for (const ArrayId array : node.outputs) varies[array] = node_varies;
    (node_varies ? varying : invariant).push_back(index);
  }
  Graph round = graph;
  graph.keep_nodes(invariant);
  round.keep_nodes(varying);
  round.outputs = {body.end};
  round.prune();
  round.inputs = {body.start};
  for (const Node& node : round.nodes) {
    for (const ArrayId array : node.inputs) {
      if (!varies[array] && !contains(round.inputs, array)) round.inputs.push_back(array);
    }
  }
  return round;
}

}  // namespace

ArrayId close_loop(Graph& graph, const LoopBody& body, ArrayId initial, Index rounds) {
  Graph round = take_round(graph, body);
  if (round.nodes.empty()) return body.end == body.start ? initial : body.end;
  std::vector<ArrayId> arguments = round.inputs;
  arguments.front() = initial;
  if (rounds == 1) return graph.splice(round, arguments).front();
  REFOCAL_CHECK(graph.arrays[body.start] == graph.arrays[body.end]);
  std::optional<std::size_t> gate;
  if (body.gate) {
    REFOCAL_CHECK(contains(round.inputs, *body.gate));
    gate = std::ranges::find(round.inputs, *body.gate) - round.inputs.begin();
  }
  Round merged(round, std::nullopt);
  return graph.add(std::make_shared<Loop>(std::move(round), std::move(merged), rounds, gate), arguments).front();
}

}  // namespace refocal
