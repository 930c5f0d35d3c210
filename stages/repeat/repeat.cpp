#include "stages/repeat/repeat.hpp"

#include "engine/core/text.hpp"
#include "engine/live/endless.hpp"
#include "ops/loop.hpp"
#include "pipeline/endless_axis.hpp"
#include "pipeline/lower_stages.hpp"

namespace refocal {
namespace {

constexpr Index kMaxRounds = 100'000;
/// A body that changes the shape or the type in every round has steps of its own for each.
constexpr std::size_t kMaxUnsteadySteps = 4'000;
/// The first rounds may bring the type and the coordinates to what they then stay.
constexpr Index kSettlingRounds = 2;
/// Each level may lower its body for three rounds, so the work grows exponentially.
constexpr std::size_t kMaxNesting = 5;

StageResult lower_repeat(const Variable& input, const Options& options, GraphBuilder& builder) {
  if (builder.open_stages.size() > kMaxNesting)
    options.all().fail(text("repeat can be nested {} deep, and no more", kMaxNesting));
  Graph& graph = builder.graph;
  const auto count = static_cast<Index>(options["count"].number);
  const std::size_t first_node = graph.nodes.size();
  const std::size_t first_summary = builder.stages.size();
  Variable state = input;
  for (Index done = 0; done < count;) {
    if (graph.nodes.size() - first_node > kMaxUnsteadySteps) {
      options["count"].fail(
          text("this body changes the shape in every round, and then count can be {}, not {}", done - 1, count));
    }
    builder.stages.resize(first_summary);
    // The body may also name the array that the first round starts from, so its own input needs another id.
    const std::size_t first = graph.nodes.size();
    const ArrayId start = graph.add_placeholder(graph.arrays[state.array]);
    if (const std::optional<std::size_t> axis = endless_axis(state.array, builder))
      builder.endless->roots[start] = *axis;
    Variable end = lower_body(options["body"], {start, state.axes}, builder);
    const bool is_positional =
        builder.endless && std::ranges::any_of(std::span(graph.nodes).subspan(first), [&](const Node& node) {
          return builder.endless->positional.contains(node.step);
        });
    const bool has_same_axes = end.axes == state.axes;
    const bool is_steady = graph.arrays[end.array] == graph.arrays[start] && (has_same_axes || done >= kSettlingRounds);
    const Index rounds = is_steady ? count - done : 1;
    // Coordinates that change in every round are not followed through all of them.
    for (std::size_t axis = 0; rounds > 1 && axis < end.axes.size(); ++axis) {
      if (end.axes[axis] != state.axes[axis]) end.axes[axis] = {};
    }
    state = {close_loop(graph, {first, start, end.array}, state.array, rounds), std::move(end.axes)};
    if (is_positional && rounds > 1) mark_positional(graph.nodes.size() - 1, builder);
    done += rounds;
  }
  return {state.array, std::move(state.axes)};
}

}  // namespace

StageType repeat_stage() {
  using enum Option::Kind;
  return {
      .type = "repeat",
      .group = "Iterating",
      .summary = "Runs a group of stages several times, each time on the result of the time before.",
      .help =
          "The repeated stages are called the body. They can use the pipeline's inputs and earlier stages by name. "
          "Inside the body, the name of the repeat stage stands for the array that the current round began with.",
      .result = "that of the last round",
      .options =
          {
              {.name = "count",
               .kind = count,
               .help = "the number of rounds, up to 100,000",
               .required = true,
               .max = kMaxRounds},
              {.name = "body",
               .kind = stages,
               .help = "the stages of one round. They are `[[stage.body]]` tables in a pipeline file, and a `Pipeline` "
                       "in Python and MATLAB",
               .matlab_help = "the stages of one round, as a refocal.Pipeline",
               .required = true},
          },
      .positional = {"count", "body"},
      .example = {"count = 3\n\n[[stage.body]]\ntype = \"convolve\"\nkernel = { gaussian = 1 }\n"},
      .lower = lower_repeat,
  };
}

}  // namespace refocal
