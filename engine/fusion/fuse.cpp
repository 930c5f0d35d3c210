#include "engine/fusion/fuse.hpp"

#include <map>
#include <set>
#include <utility>

#include "engine/core/text.hpp"
#include "engine/fusion/frames.hpp"
#include "engine/fusion/fused_step.hpp"
#include "engine/fusion/kernel_layout.hpp"

namespace refocal {
namespace {

/// Points the inputs of a step's term at the node's arrays.
void bind(Term& term, const Node& node, const Graph& graph) {
  for (Term& argument : term.arguments) bind(argument, node, graph);
  auto* const input = std::get_if<Term::Input>(&term.what);
  if (input == nullptr) return;
  const std::vector<AxisUse>& uses = node.step->signature().inputs.at(input->source);
  input->source = node.inputs.at(input->source);
  const auto& [shape, dtype] = graph.arrays[input->source];
  input->dtype = input->dtype.value_or(dtype);
  // An axis that a step needs whole is the one that it transforms, which keeps its place.
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    input->axes.push_back(shape[axis] == 1 ? std::nullopt : std::optional(uses[axis].follows.value_or(axis)));
}

/// Stands for an array of frames, which a kernel may then read from the array that they are cut from.
Term frames_term(ArrayId frames, const Graph& graph) {
  const auto& [shape, dtype] = graph.arrays[frames];
  Term::Input input{frames, dtype};
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    input.axes.push_back(shape[axis] == 1 ? std::nullopt : std::optional(axis));
  return {std::move(input)};
}

/// A node's term, with those of the nodes that it has taken in.
struct Group {
  Term term;
  Shape shape;
  /// These are in the order in which they would run.
  std::vector<std::shared_ptr<const Step>> steps;

  [[nodiscard]] std::optional<KernelLayout> layout(const GpuTraits& gpu) const {
    return KernelLayout::of(term, shape, gpu);
  }
};

/// A map takes its input for the shape even if it never reads it, and a pass must keep a reader for each input.
bool reads_every_input(const Term& term, const Node& node) {
  std::set<std::size_t> read;
  term.for_each([&](const Term& part) {
    if (const auto* const input = part.as<Term::Input>()) read.insert(input->source);
  });
  return read.size() == node.inputs.size();
}

Index count_reads(const Term& term, ArrayId array) {
  Index reads = 0;
  term.for_each([&](const Term& part) {
    if (const auto* const input = part.as<Term::Input>()) reads += input->source == array ? 1 : 0;
  });
  return reads;
}

/// Tells apart trees of the same steps.
std::string form_of(const Term& term) {
  std::string form;
  term.for_each([&](const Term& part) {
    form += text("({} {}", part.what.index(), part.arguments.size());
    const auto* const input = part.as<Term::Input>();
    if (input == nullptr) return;
    form += text(" {}", input->dtype.value_or(DType{}).name());
    for (const std::optional<std::size_t> axis : input->axes) form += axis ? text(" {}", *axis) : " -";
  });
  return form;
}

class Fuser {
 public:
  Fuser(const Graph& graph, const Fusion& fusion) : graph_(graph), fusion_(fusion) {
    for (const ArrayId array : graph.outputs) ++readers_[array];
    for (const Node& node : graph.nodes) {
      for (const ArrayId array : node.inputs) ++readers_[array];
    }
    for (const Node& node : graph.nodes) add(node);
  }

  [[nodiscard]] std::vector<Node> nodes() const {
    std::vector<Node> result;
    for (const Node& node : graph_.nodes) {
      if (contains(taken_in_, node.outputs.front())) continue;
      const auto group = groups_.find(node.outputs.front());
      Node& last = result.emplace_back(node);
      if (group != groups_.end() && is_worth_compiling(group->second)) {
        const auto& [term, shape, steps] = group->second;
        last = make_fused_node(node, term, steps, framings_, fusion_.gpu);
        last.step = first_made({steps, form_of(term)}, last.step);
      } else if (const auto fused_inside = node.step->fused_inside(fusion_)) {
        last.step = first_made({{node.step}, {}}, fused_inside);
      }
    }
    return result;
  }

 private:
  [[nodiscard]] std::shared_ptr<const Step> first_made(Fusion::Recipe recipe,
                                                       const std::shared_ptr<const Step>& step) const {
    return fusion_.made->try_emplace(std::move(recipe), step).first->second;
  }

  void add(const Node& node) {
    const Shape& shape = graph_.arrays[node.outputs.front()].shape;
    if (shape.empty() || element_count(shape) < fusion_.min_elements) return;
    std::optional<Term> term = node.step->term();
    if (!term || !reads_every_input(*term, node)) return;
    if (term->as<Term::Input>() != nullptr && Frames::of(node.step->signature().inputs.front())) {
      stored_framings_.emplace(node.outputs.front(), &node);
      groups_.emplace(node.outputs.front(), Group{frames_term(node.outputs.front(), graph_), shape, {node.step}});
      return;
    }
    bind(*term, node, graph_);
    Group group{std::move(*term), shape};
    take_in_makers(group, group.term, shape);
    group.steps.push_back(node.step);
    groups_.emplace(node.outputs.front(), std::move(group));
  }

  /// Replaces each input below `part`, which has this shape, by the term that makes it, if the group can still run.
  void take_in_makers(Group& group, Term& part, Shape shape) {
    if (const auto* const reframing = part.as<Term::Reframing>()) shape[reframing->axis] = reframing->inputs;
    const auto* const input = part.as<Term::Input>();
    if (input != nullptr && is_made_for_it_alone(*input, shape) && count_reads(group.term, input->source) == 1) {
      const ArrayId array = input->source;
      const Group& maker = groups_.at(array);
      Term stored = std::exchange(part, maker.term);
      if (!group.layout(fusion_.gpu)) {
        part = std::move(stored);
        return;
      }
      group.steps.insert(group.steps.begin(), maker.steps.begin(), maker.steps.end());
      taken_in_.push_back(array);
      framings_.insert(stored_framings_.extract(array));
      return take_in_makers(group, part, shape);
    }
    for (Term& argument : part.arguments) take_in_makers(group, argument, shape);
  }

  /// Whether a group makes the array for this reader alone, which takes each element once and where it lies.
  [[nodiscard]] bool is_made_for_it_alone(const Term::Input& input, const Shape& shape) const {
    const ArraySpec& array = graph_.arrays[input.source];
    if (!groups_.contains(input.source) || readers_.at(input.source) != 1) return false;
    if (framings_.contains(input.source)) return false;
    if (array.shape != shape || array.dtype != input.dtype) return false;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (input.axes[axis].value_or(axis) != axis) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_worth_compiling(const Group& group) const {
    bool is_faster = group.steps.size() > 1;
    group.term.for_each([&](const Term& part) {
      const auto* const formula = part.as<Term::Formula>();
      const auto* const transform = part.as<Term::Transform>();
      is_faster |=
          (formula != nullptr && formula->is_faster_alone) || (transform != nullptr && transform->is_faster_alone);
    });
    return is_faster && group.layout(fusion_.gpu);
  }

  const Graph& graph_;
  const Fusion& fusion_;
  std::map<ArrayId, Index> readers_;
  /// Each group is known by the array that it makes.
  std::map<ArrayId, Group> groups_;
  std::vector<ArrayId> taken_in_;
  /// A node that cuts frames moves from the first to the second when a group takes it in.
  Framings stored_framings_;
  Framings framings_;
};

}  // namespace

Graph as_it_runs(Graph pass, const std::optional<Fusion>& fusion) {
  if (fusion) pass.nodes = Fuser(pass, *fusion).nodes();
  pass.merge_chains();
  return pass;
}

bool needs_compiler(const Graph& graph, const Fusion& fusion) {
  return !std::ranges::equal(Fuser(graph, fusion).nodes(), graph.nodes, {}, &Node::step, &Node::step);
}

}  // namespace refocal
