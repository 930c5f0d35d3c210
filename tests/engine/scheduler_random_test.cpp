// Random graphs under random limits give exactly what their steps give on whole arrays.

#include "tests/engine/scheduler_fixture.hpp"

namespace refocal::test {
namespace {

Signature random_step(const Shape& shape, Random& random) {
  const std::size_t axis = random.between(0, std::ssize(shape) - 1);
  Signature step = pointwise(shape);
  switch (random.between(0, 4)) {
    case 0: step.position_free = true; break;
    case 1: return along_whole(shape, axis);
    case 2: step.outputs[0].axes = random.permutation(shape.size()); break;
    case 3:
      step = windowed(shape, axis,
                      {random.between(-4, 1), random.between(1, 5), static_cast<Boundary>(random.between(0, 4))});
      step.domain[axis].extent += random.between(0, 2);
      break;
    default:
      if (shape.size() > 1) step = reducing(shape, {axis}, static_cast<Accumulation>(random.between(1, 3)));
  }
  return step;
}

TEST_P(Scheduler, GivesTheSameResultForRandomChainsUnderRandomLimits) {
  for (Index seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Graph graph = chain({random.between(1, 4), random.between(1, 9), random.between(1, 12)}, {});
    for (Index steps = random.between(1, 4); steps > 0; --steps) {
      graph.outputs = add_stand_in(graph, random_step(graph.arrays[graph.outputs[0]].shape, random), graph.outputs);
    }
    const MemoryUse least = min_memory(graph);
    const MemoryUse caps{least.device * random.between(1, 6), least.host * random.between(1, 8)};
    expect_right_within(caps, graph, random);
  }
}

/// Each step reads one or two of the arrays before it. Whatever nothing reads is an output, and so are some others.
Graph random_graph(Random& random) {
  Graph graph = chain({random.between(1, 4), random.between(1, 30), random.between(1, 30)}, {});
  graph.outputs.clear();
  const auto any_array = [&] { return static_cast<ArrayId>(random.between(0, std::ssize(graph.arrays) - 1)); };
  std::set<ArrayId> read;
  for (Index steps = random.between(2, 7); steps > 0; --steps) {
    std::vector<ArrayId> arguments{any_array()};
    const Shape shape = graph.arrays[arguments[0]].shape;
    Signature step = random_step(shape, random);
    step.position_free = random.between(0, 2) > 0;
    if (const ArrayId other = any_array(); graph.arrays[other].rank() == shape.size()) {
      arguments.push_back(other);
      step.inputs.push_back(pointwise(shape).inputs[0]);
      for (AxisUse& use : step.inputs[1])
        use.window = {random.between(-1, 0), 1, static_cast<Boundary>(random.between(0, 4)),
                      random.between(0, 9) / 9 + 1};
    }
    read.insert(arguments.begin(), arguments.end());
    add_stand_in(graph, step, arguments);
  }
  for (ArrayId array = 1; array < graph.arrays.size(); ++array) {
    if (!read.contains(array) || random.between(0, 3) == 0) graph.outputs.push_back(array);
  }
  return graph;
}

TEST_P(Scheduler, GivesTheSameResultForRandomGraphsUnderRandomLimits) {
  Index cropping = 0;
  for (Index seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Graph graph = random_graph(random);
    const MemoryUse least = min_memory(graph);
    const MemoryUse caps{least.device * random.between(2, 40), least.host * random.between(2, 40)};
    const Plan plan = expect_right_within(caps, graph, random);
    cropping += std::ranges::count_if(plan.passes, [](const Pass& pass) { return !pass.crops.empty(); });
  }
  EXPECT_GT(cropping, 10);
}

}  // namespace
}  // namespace refocal::test
