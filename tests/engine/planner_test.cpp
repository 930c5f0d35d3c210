#include "engine/planner/planner.hpp"

#include "engine/core/text.hpp"
#include "engine/defaults.hpp"
#include "tests/engine/stand_in.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

Limits chunks_of(Index elements, Index streams = 1) {
  return {.streams = streams, .chunk_input_bytes = 8 * elements, .chunk_buffer_bytes = 8 * elements};
}

Region input_of(const Pass& pass, Index chunk, std::size_t input = 0) {
  return pass.cover(pass.chunk(chunk)).arrays[pass.graph.inputs[input]];
}

TEST(Planner, CutsABatchIntoWholeFramesInOnePass) {
  const Shape shape{100, 64, 64};
  const Plan plan = make_plan(chain(shape, {windowed(shape, 1, {-1, 3}), along_whole(shape, 1), along_whole(shape, 2)}),
                              chunks_of(Index{3} * 64 * 64, 4));
  ASSERT_EQ(plan.passes.size(), 1U);
  EXPECT_EQ(plan.passes[0].tile, (Shape{3, 64, 64}));
  EXPECT_EQ(plan.chunks(), 34);
  EXPECT_EQ(plan.streams(), 4);
  EXPECT_EQ(plan.passes[0].chunk(33)[0], (Interval{99, 1}));
}

TEST(Planner, GivesEachOfManyCpuThreadsAHugePageOfAChunkWhereMemoryIsPlenty) {
  const Shape frames_of_a_mebibyte{1280, 256, 512};
  const Graph graph = chain(frames_of_a_mebibyte, {along_whole(frames_of_a_mebibyte, 2)});
  const auto frames_per_chunk = [&](Backend backend, Index threads, const EngineSettings& settings = {}) {
    return make_plan(graph, choose_limits(graph, settings, {backend, threads, 64 * kGiB, 64 * kGiB})).passes[0].tile[0];
  };
  EXPECT_EQ(frames_per_chunk(Backend::cpu, 2), 16);
  EXPECT_EQ(frames_per_chunk(Backend::cpu, 20), 40);
  EXPECT_EQ(frames_per_chunk(Backend::cpu, 256), 64);
  EXPECT_EQ(frames_per_chunk(Backend::cpu, 50, {.host_memory = kGiB}), 16);
  EXPECT_EQ(frames_per_chunk(Backend::cpu, 50, {.between_files = true}), 16);
  EXPECT_EQ(frames_per_chunk(Backend::cuda, 50), 16);
  EXPECT_EQ(frames_per_chunk(Backend::cpu, 50, {.chunk_bytes = 4 * kMiB}), 4);
}

TEST(Planner, NeedsNoMoreMemoryForALargerInput) {
  const auto peak = [](Index frames) {
    const Shape shape{frames, 1024, 1024};
    return make_plan(chain(shape, {along_whole(shape, 2)}), chunks_of(2 * kMiB, 4)).peak;
  };
  EXPECT_EQ(peak(100).device, peak(100'000'000).device);
  EXPECT_EQ(peak(100).host, peak(100'000'000).host);
}

TEST(Planner, AddsUpHalosAndClipsThemAtTheEdges) {
  const Plan plan =
      make_plan(chain({1000}, {windowed({1000}, 0, {-2, 5}), windowed({1000}, 0, {0, 3})}), chunks_of(128));
  const Pass& pass = plan.passes.at(0);
  ASSERT_EQ(pass.tile, Shape{122});
  EXPECT_EQ(input_of(pass, 0), (Region{{0, 126}}));
  EXPECT_EQ(input_of(pass, 1), (Region{{120, 128}}));
  EXPECT_EQ(input_of(pass, 8), (Region{{974, 26}}));
}

TEST(Planner, WrapsACircularHalo) {
  const Plan plan = make_plan(chain({1000}, {windowed({1000}, 0, {-2, 5, Boundary::circular})}), chunks_of(128));
  EXPECT_EQ(input_of(plan.passes.at(0), 0), (Region{{998, 128}}));
}

TEST(Planner, SizesChunksByTheirLargestBufferAndHoldsWhatANewAxisLeaves) {
  Signature stack = pointwise({10, 50, 1024});
  stack.inputs[0] = {{.follows = 0}, {.follows = 2}};
  const Plan plan = make_plan(chain({10, 1024}, {pointwise({10, 1024}), stack}), chunks_of(Index{5} * 1024));
  const Pass& pass = plan.passes.at(0);
  EXPECT_EQ(pass.tile, (Shape{1, 5, 1024}));
  EXPECT_EQ(pass.invariant_nodes, (std::vector{true, false}));
  EXPECT_EQ(pass.invariant_reuse, 10);
}

TEST(Planner, FollowsReorderedAxesBackToTheInput) {
  Signature transpose = pointwise({128, 256});
  transpose.outputs[0].axes = {1, 0};
  const Plan plan = make_plan(chain({128, 256}, {transpose, along_whole({256, 128}, 1)}), chunks_of(Index{16} * 128));
  EXPECT_EQ(input_of(plan.passes.at(0), 1), (Region{{0, 128}, {16, 16}}));
}

TEST(Planner, GivesEachOfTwoInputsItsOwnRegion) {
  Graph graph;
  Signature add = pointwise({50, 128});
  add.inputs.push_back({{.follows = 1}});
  graph.outputs =
      add_stand_in(graph, add, {graph.add_input({{50, 128}, kFloat64}), graph.add_input({{128}, kFloat64})});
  const Plan plan = make_plan(graph, chunks_of(Index{11} * 128));
  const Pass& pass = plan.passes.at(0);
  EXPECT_EQ(input_of(pass, 2, 0), (Region{{20, 10}, {0, 128}}));
  EXPECT_EQ(input_of(pass, 2, 1), (Region{{0, 128}}));
  EXPECT_TRUE(pass.invariant_arrays[graph.inputs[1]]);
}

TEST(Planner, StoresASecondOutputFromTheSamePass) {
  Graph graph;
  Signature split = pointwise({50, 128});
  split.outputs.push_back(split.outputs[0]);
  const std::vector<ArrayId> halves = add_stand_in(graph, split, {graph.add_input({{50, 128}, kFloat64})});
  graph.outputs = {add_stand_in(graph, pointwise({50, 128}), {halves[0]})[0], halves[1]};
  const Plan plan = make_plan(graph, chunks_of(1280));
  ASSERT_EQ(plan.passes.size(), 1U);
  EXPECT_EQ(plan.passes[0].graph.outputs.size(), 2U);
  EXPECT_EQ(plan.chunks(), 5);
}

TEST(Planner, FinishesEachAccumulatedTileBeforeTheNext) {
  const Plan plan = make_plan(chain({3, 256}, {reducing({3, 256}, {1}, Accumulation::sum)}), chunks_of(128));
  const Pass& pass = plan.passes.at(0);
  EXPECT_EQ(pass.partials, 3);
  EXPECT_EQ(pass.chunk(2), (Region{{2, 1}, {0, 128}}));
  EXPECT_EQ(pass.chunk(3), (Region{{0, 1}, {128, 128}}));
}

TEST(Planner, TakesTwoPassesWhereNoAxisCanBeCutAndTheArrayDoesNotFit) {
  const Shape shape{512, 512};
  const Graph graph = chain(shape, {along_whole(shape, 1), along_whole(shape, 0)});
  EXPECT_EQ(make_plan(graph, {}).passes.size(), 1U);

  const Plan in_memory = make_plan(graph, {.streams = 2, .caps = {kMiB, kUnlimited}});
  ASSERT_EQ(in_memory.passes.size(), 2U);
  EXPECT_LE(in_memory.peak.device, kMiB);
  EXPECT_FALSE(in_memory.intermediates.at(0).on_disk);

  const Plan on_disk = make_plan(graph, {.streams = 2, .caps = {kMiB, kMiB}});
  EXPECT_LE(on_disk.peak.host, kMiB);
  EXPECT_EQ(on_disk.scratch_file_bytes, 2 * kMiB);
}

TEST(Planner, RefusesTooSmallACapWithTheSizeThatWorks) {
  const Graph graph = chain({8, 4096}, {along_whole({8, 4096}, 1)});
  const MemoryUse least = min_memory(graph);
  EXPECT_EQ(make_plan(graph, {.streams = 4, .caps = least}).passes.at(0).tile, (Shape{1, 4096}));
  EXPECT_TRUE(fails_with(format_bytes(least.device) + " would work",
                         [&] { make_plan(graph, {.caps = {least.device - 1, kUnlimited}}); }));
  EXPECT_TRUE(fails_with("host_memory", [&] { make_plan(graph, {.caps = {kUnlimited, least.host - 1}}); }));
}

}  // namespace
}  // namespace refocal::test
