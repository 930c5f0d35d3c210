#include "tests/engine/scheduler_fixture.hpp"

namespace refocal::test {
namespace {

TEST(StandIn, WeightsItsWindowAndAddsItsPosition) {
  const Graph graph = chain({3}, {windowed({3}, 0, {-1, 2, Boundary::circular})});
  // position + 2 * previous + 3 * own
  EXPECT_EQ(evaluate_whole(graph, {{{{3}, kFloat64}, {1, 10, 100}}})[0].values, (std::vector<Number>{203, 33, 322}));
}

TEST_P(Scheduler, ServesHalosWithEveryBoundary) {
  using enum Boundary;
  for (const Boundary boundary : {zero, replicate, symmetric, reflect, circular}) {
    expect_right_however_cut(
        chain(kShape, {windowed(kShape, 1, {-3, 5, boundary}), windowed(kShape, 0, {-7, 13, boundary})}));
  }
}

TEST_P(Scheduler, WrapsAHaloAlongTwoAxesAndThroughAnEarlierStep) {
  const Shape shape{20, 80};
  Signature wrapped = windowed(shape, 0, {-1, 3, Boundary::circular});
  wrapped.inputs[0][1].window = {-1, 2, Boundary::circular};
  Signature earlier = pointwise(shape);
  earlier.position_free = true;
  const Plan plan = expect_right(chain(shape, {earlier, wrapped}), {.streams = 2, .chunk_buffer_bytes = 1});
  ASSERT_EQ(plan.passes.size(), 1U);
  EXPECT_EQ(tile_counts(shape, plan.passes[0].tile), (Shape{3, 2}));
}

TEST_P(Scheduler, FeedsTwoInputsOfWhichOneBroadcasts) {
  Graph graph;
  Signature add = pointwise(kShape);
  add.inputs.push_back({{.follows = 0}});
  graph.outputs =
      add_stand_in(graph, add, {graph.add_input({kShape, kFloat64}), graph.add_input({{kShape[0]}, kFloat64})});
  expect_right_however_cut(graph);
}

TEST_P(Scheduler, WritesTwoOutputsOfWhichOneIsAlsoReadLater) {
  Graph graph;
  Signature split = along_whole(kShape, 0);
  split.outputs.push_back({kFloat64, {1, 0}});
  const std::vector<ArrayId> both = add_stand_in(graph, split, {graph.add_input({kShape, kFloat64})});
  graph.outputs = {both[0], both[1], add_stand_in(graph, windowed({80, 5}, 0, {-1, 3}), {both[1]})[0]};
  EXPECT_EQ(expect_right(graph, {}).chunks(), 1);
  EXPECT_EQ(expect_right(graph, {.streams = 3, .caps = min_memory(graph)}).passes.size(), 2U);
}

TEST_P(Scheduler, AddsANewAxisAndReordersAxes) {
  Signature stack = pointwise({5, 7, 20});
  stack.inputs[0] = {{.follows = 0}, {.follows = 2}};
  stack.outputs[0].axes = {2, 0, 1};
  expect_right_however_cut(chain({5, 20}, {pointwise({5, 20}), stack}));
  expect_right_however_cut(chain({5, 20}, {stack, pointwise({20, 5, 7})}));
}

TEST_P(Scheduler, AccumulatesBySumMinAndMax) {
  for (const Accumulation accumulation : {Accumulation::sum, Accumulation::min, Accumulation::max}) {
    expect_right_however_cut(chain(kShape, {reducing(kShape, {1}, accumulation)}));
    expect_right_however_cut(chain(kShape, {pointwise(kShape), reducing(kShape, {}, accumulation)}));
  }
}

TEST_P(Scheduler, UsesAnAccumulatedArrayBesideItsInput) {
  Graph graph;
  const ArrayId input = graph.add_input({kShape, kFloat64});
  Signature subtract = pointwise(kShape);
  subtract.inputs.push_back({{.follows = 1}});
  graph.outputs =
      add_stand_in(graph, subtract, {input, add_stand_in(graph, reducing(kShape, {1}, Accumulation::sum), {input})[0]});
  expect_right_however_cut(graph);
}

TEST_P(Scheduler, RunsTwoPassesThroughMemoryAndThroughAFile) {
  const Shape shape{16, 24};
  const Graph graph = chain(shape, {along_whole(shape, 1), along_whole(shape, 0)});
  for (const bool on_disk : {false, true}) {
    const Plan plan = expect_right(graph, {.streams = 2, .caps = {4 * kKiB, on_disk ? 3 * kKiB : kUnlimited}});
    EXPECT_EQ(plan.passes.size(), 2U);
    EXPECT_EQ(plan.intermediates.at(0).on_disk, on_disk);
  }
}

TEST_P(Scheduler, DoesNothingForAnEmptyArray) {
  EXPECT_EQ(expect_right(chain({0, 4}, {pointwise({0, 4})}), {}).chunks(), 0);
}

const Shape kLongRows{3, 300};

TEST_P(Scheduler, JoinsBranchesWithUnequalHalosInOnePass) {
  using enum Boundary;
  for (const Boundary boundary : {zero, replicate, symmetric, reflect, circular}) {
    Graph graph;
    Signature first = pointwise(kLongRows);
    first.position_free = true;
    const ArrayId input = graph.add_input({kLongRows, kFloat64});
    const ArrayId shared = add_stand_in(graph, first, {input})[0];
    const ArrayId wide = add_stand_in(graph, windowed(kLongRows, 1, {-4, 7, boundary}), {shared})[0];
    const ArrayId narrow = add_stand_in(graph, windowed(kLongRows, 1, {0, 2, symmetric}), {input})[0];
    graph.outputs = {add_stand_in(graph, joining(kLongRows, 3), {shared, wide, narrow})[0], shared};
    const Plan plan = expect_right(graph, {.streams = 3, .chunk_buffer_bytes = 1});
    ASSERT_EQ(plan.passes.size(), 1U);
    EXPECT_EQ(tile_counts(kLongRows, plan.passes[0].tile), (Shape{3, 4}));
  }
}

TEST_P(Scheduler, WritesOutputsOnSeparateBranchesInOnePass) {
  Graph graph;
  const ArrayId input = graph.add_input({kLongRows, kFloat64});
  Signature turned = pointwise(kLongRows);
  turned.outputs[0].axes = {1, 0};
  for (const Signature& branch : {reducing(kLongRows, {1}, Accumulation::max), turned,
                                  reducing(kLongRows, {1}, Accumulation::sum), windowed(kLongRows, 1, {-1, 3})})
    graph.outputs.push_back(add_stand_in(graph, branch, {input})[0]);
  const Plan plan = expect_right(graph, {.streams = 3, .chunk_buffer_bytes = 1});
  ASSERT_EQ(plan.passes.size(), 1U);
  EXPECT_GT(plan.passes[0].chunks, plan.passes[0].partials);
  EXPECT_EQ(plan.passes[0].partials, 3);
}

TEST_P(Scheduler, StopsWhenTheMonitorThrowsAndCanRunAgain) {
  struct Impatient : Monitor {
    void progress(Index done, Index /*chunks*/) override {
      if (done >= 3) throw Interrupted();
    }
  } impatient;
  Job job = prepare(chain(kShape, {pointwise(kShape)}), {.streams = 2, .chunk_buffer_bytes = 1});
  EXPECT_THROW(expect_right(job, impatient), Interrupted);
  expect_right(job, silent_);
}

INSTANTIATE_TEST_SUITE_P(, Scheduler,
                         testing::Values(Rig{"cpu_files", false, {}}, Rig{"cpu_memory", false, MemoryKind::pageable},
                                         kStaged, kPageable,
                                         Rig{"async_pageable_in", true, MemoryKind::pageable, MemoryKind::pinned},
                                         Rig{"async_pageable_out", true, MemoryKind::pinned, MemoryKind::pageable},
                                         Rig{"async_pinned", true, MemoryKind::pinned}, kThreeStaged, kTwoPageable),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace refocal::test
