#include "engine/runtime/job.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "tests/engine/stand_in.hpp"
#include "tests/support/async_device.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {
namespace {

using namespace std::chrono_literals;

/// Makes memory behave as a file does: calls must come one at a time, and may be slow or fail.
class Turnstile {
 public:
  void fail_after(Index calls) { calls_until_fault_ = calls; }

  void pass(const std::function<void()>& work) {
    REFOCAL_CHECK(!busy_.exchange(true));
    const bool fails = calls_until_fault_-- == 0;
    std::this_thread::sleep_for(calls_until_fault_ % 5 == 0 ? 200us : 0us);
    work();
    busy_ = false;
    if (fails) throw RunError("injected file fault");
  }

 private:
  std::atomic<bool> busy_ = false;
  Index calls_until_fault_ = -1;
};

class FileLikeSource final : public Source {
 public:
  FileLikeSource(const ArraySpec& spec, const void* data, Turnstile& gate)
      : Source(spec), memory_(spec, data), gate_(gate) {}
  void read(const Region& part, const Block& into, Executor& executor) override {
    gate_.pass([&] { memory_.read(part, into, executor); });
  }

 private:
  MemorySource memory_;
  Turnstile& gate_;
};

class FileLikeSink final : public Sink {
 public:
  FileLikeSink(const ArraySpec& spec, void* data, Turnstile& gate) : Sink(spec), memory_(spec, data), gate_(gate) {}
  void write(const ConstBlock& block, Executor& executor) override {
    gate_.pass([&] { memory_.write(block, executor); });
  }

 private:
  MemorySink memory_;
  Turnstile& gate_;
};

struct Rig {
  const char* name;
  bool async;
  /// With none, the endpoints behave as files do.
  std::optional<MemoryKind> memory;
  /// If it differs from the inputs'.
  std::optional<MemoryKind> output_memory;
  /// Those beyond the first are asynchronous.
  Index devices = 1;

  friend std::ostream& operator<<(std::ostream& stream, const Rig& rig) { return stream << rig.name; }
};

class Scheduler : public testing::TestWithParam<Rig> {
 protected:
  Scheduler() {
    while (std::ssize(workspaces_) < GetParam().devices)
      workspaces_.push_back(&further_workspaces_.emplace_back(further_.emplace_back(executor_), executor_));
  }

  /// The cap on the host is for each device.
  Job prepare(const Graph& graph, Limits limits) {
    limits.devices = GetParam().devices;
    if (limits.caps.host < kUnlimited) limits.caps.host *= limits.devices;
    return {make_plan(graph, limits), workspaces_, scratch_.path()};
  }

  /// Runs the job on fresh random inputs, and expects exactly what the steps give on whole arrays.
  void expect_right(Job& job, Monitor& monitor) {
    const Graph& graph = job.plan().graph;
    std::vector<Array> inputs;
    std::deque<std::vector<std::byte>> stored;
    std::vector<std::shared_ptr<Interface>> owned;
    std::vector<Source*> sources;
    std::vector<Sink*> sinks;
    const auto keep = [&](const auto& endpoint) { return owned.push_back(endpoint), endpoint.get(); };
    const std::optional<MemoryKind> memory = GetParam().memory;
    for (const ArrayId array : graph.inputs) {
      Array& input = inputs.emplace_back(Array::random(graph.arrays[array], random_));
      for (Number& value : input.values) value = std::round(100 * value.real());
      const void* const data = stored.emplace_back(input.bytes()).data();
      sources.push_back(memory ? static_cast<Source*>(keep(std::make_shared<MemorySource>(input.spec, data, *memory)))
                               : keep(std::make_shared<FileLikeSource>(input.spec, data, reads_)));
    }
    for (const ArrayId array : graph.outputs) {
      const ArraySpec& spec = graph.arrays[array];
      void* const data = stored.emplace_back(spec.bytes(), std::byte{0xFF}).data();
      sinks.push_back(memory ? static_cast<Sink*>(keep(std::make_shared<MemorySink>(
                                   spec, data, GetParam().output_memory.value_or(*memory))))
                             : keep(std::make_shared<FileLikeSink>(spec, data, writes_)));
    }
    job.run(sources, sinks, monitor);
    const std::vector<Array> expected = evaluate_whole(graph, inputs);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      EXPECT_EQ(relative_error(Array::from_bytes(expected[i].spec, stored[inputs.size() + i].data()), expected[i]), 0)
          << "output " << i;
    }
    EXPECT_TRUE(scratch_.names().empty());
  }

  Plan expect_right(const Graph& graph, const Limits& limits) {
    Job job = prepare(graph, limits);
    expect_right(job, silent_);
    return job.plan();
  }

  /// In one chunk, in the smallest chunks on several streams, and under the smallest caps.
  void expect_right_however_cut(const Graph& graph) {
    EXPECT_EQ(expect_right(graph, {}).chunks(), 1);
    EXPECT_GT(expect_right(graph, {.streams = 3, .chunk_buffer_bytes = 1}).chunks(), 1);
    EXPECT_GT(expect_right(graph, {.streams = 3, .caps = min_memory(graph)}).chunks(), 1);
  }

  ThreadExecutor executor_{3};
  AsyncDevice async_{executor_};
  cpu::Device cpu_{executor_};
  Workspace workspace_{GetParam().async ? static_cast<Device&>(async_) : cpu_, executor_};
  std::deque<AsyncDevice> further_;
  std::deque<Workspace> further_workspaces_;
  std::vector<Workspace*> workspaces_{&workspace_};
  TemporaryFolder scratch_;
  Turnstile reads_;
  Turnstile writes_;
  Monitor silent_;
  Random random_{1};
};

const Shape kShape{5, 80};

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
    const Plan plan = expect_right(
        graph, {.streams = random.between(1, 5), .chunk_input_bytes = random.between(1, 2000), .caps = caps});
    EXPECT_LE(plan.peak.device, caps.device);
    EXPECT_LE(plan.peak.host, caps.host * GetParam().devices);
  }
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
    const Plan plan = expect_right(
        graph, {.streams = random.between(1, 5), .chunk_input_bytes = random.between(1, 2000), .caps = caps});
    EXPECT_LE(plan.peak.device, caps.device);
    EXPECT_LE(plan.peak.host, caps.host * GetParam().devices);
    cropping += std::ranges::count_if(plan.passes, [](const Pass& pass) { return !pass.crops.empty(); });
  }
  EXPECT_GT(cropping, 10);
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

const Rig kStaged{"async_files", true, {}};
const Rig kPageable{"async_pageable", true, MemoryKind::pageable};
const Rig kThreeStaged{.name = "three_files", .async = true, .devices = 3};
const Rig kTwoPageable{"two_pageable", true, MemoryKind::pageable, {}, 2};

INSTANTIATE_TEST_SUITE_P(, Scheduler,
                         testing::Values(Rig{"cpu_files", false, {}}, Rig{"cpu_memory", false, MemoryKind::pageable},
                                         kStaged, kPageable,
                                         Rig{"async_pageable_in", true, MemoryKind::pageable, MemoryKind::pinned},
                                         Rig{"async_pageable_out", true, MemoryKind::pinned, MemoryKind::pageable},
                                         Rig{"async_pinned", true, MemoryKind::pinned}, kThreeStaged, kTwoPageable),
                         testing::PrintToStringParamName());

using StagedScheduler = Scheduler;

TEST_P(StagedScheduler, ReportsAFaultInAnyPhaseOfAnyChunkAndCanRunAgain) {
  Job job = prepare(chain({7, 32}, {pointwise({7, 32})}), {.streams = 2, .chunk_buffer_bytes = 1});
  ASSERT_EQ(job.plan().chunks(), 7);
  const auto expect_fault = [&] {
    EXPECT_TRUE(fails_with<RunError>("injected", [&] { expect_right(job, silent_); }));
    expect_right(job, silent_);
  };
  for (Index chunk = 0; chunk < 7; ++chunk) {
    for (Turnstile* const file : {&reads_, &writes_}) {
      if (GetParam().memory) break;
      file->fail_after(chunk);
      expect_fault();
    }
    for (Index phase = 0; phase < 3; ++phase) {
      async_.fail_after(3 * chunk + phase);
      expect_fault();
    }
  }
}

TEST_P(StagedScheduler, AllocatesNothingOnASecondRun) {
  Job job = prepare(chain(kShape, {pointwise(kShape)}), {.streams = 2, .chunk_buffer_bytes = 1});
  expect_right(job, silent_);
  const Index allocations = async_.allocations();
  expect_right(job, silent_);
  EXPECT_EQ(async_.allocations(), allocations);
}

TEST_P(StagedScheduler, OverlapsUploadComputeAndDownloadOnlyOnSeveralStreams) {
  struct Recorder : Monitor {
    void span(const Span& span) override { spans.push_back(span); }
    std::vector<Span> spans;
  };
  const auto all_three_overlap = [&](Index streams) {
    Recorder recorder;
    Job job = prepare(chain({40, 32}, {pointwise({40, 32})}), {.streams = streams, .chunk_buffer_bytes = 1});
    expect_right(job, recorder);
    return std::ranges::any_of(recorder.spans, [&](const Span& sample) {
      const double moment = (sample.begin + sample.end) / 2;
      std::set<Phase> under_way;
      for (const Span& span : recorder.spans) {
        if (span.begin < moment && moment < span.end) under_way.insert(span.phase);
      }
      return under_way.contains(Phase::upload) && under_way.contains(Phase::compute) &&
             under_way.contains(Phase::download);
    });
  };
  async_.slow_down(1ms);
  EXPECT_FALSE(all_three_overlap(1));
  EXPECT_TRUE(all_three_overlap(8));
}

INSTANTIATE_TEST_SUITE_P(, StagedScheduler, testing::Values(kStaged, kPageable), testing::PrintToStringParamName());

using SeveralDevices = Scheduler;

TEST_P(SeveralDevices, GiveASlowOneFewerChunks) {
  struct Counter : Monitor {
    void span(const Span& span) override { chunks[span.stream / 4] += span.phase == Phase::compute ? 1 : 0; }
    std::map<Index, Index> chunks;
  } counter;
  Job job = prepare(chain({40, 32}, {pointwise({40, 32})}), {.streams = 4, .chunk_buffer_bytes = 1});
  async_.slow_down_steps(150ms);
  expect_right(job, counter);
  ASSERT_EQ(std::ssize(counter.chunks), GetParam().devices);
  for (Index fast = 1; fast < GetParam().devices; ++fast) EXPECT_GT(counter.chunks[fast], counter.chunks[0]);
}

TEST_P(SeveralDevices, ReportAFaultOfAnyAndCanRunAgain) {
  Job job = prepare(chain({30, 32}, {pointwise({30, 32})}), {.streams = 2, .chunk_buffer_bytes = 1});
  for (AsyncDevice* const device : {&async_, &further_.back()}) {
    for (Index phase = 0; phase < 3; ++phase) {
      device->fail_after(phase);
      EXPECT_TRUE(fails_with<RunError>("injected", [&] { expect_right(job, silent_); }));
      expect_right(job, silent_);
    }
  }
}

TEST_P(SeveralDevices, EachNeedTheirStagingUnderTheHostsCap) {
  const Graph graph = chain({9, 40}, {along_whole({9, 40}, 1)});
  const MemoryUse least = min_memory(graph);
  EXPECT_TRUE(fails_with("host_memory", [&] { make_plan(graph, {.caps = least, .devices = GetParam().devices}); }));
  EXPECT_EQ(expect_right(graph, {.caps = least}).peak.host, least.host * GetParam().devices);
}

INSTANTIATE_TEST_SUITE_P(, SeveralDevices, testing::Values(kThreeStaged, kTwoPageable),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace refocal::test
