// How the scheduler uses devices that work on their own time: overlap, faults, and sharing work among several.

#include "tests/engine/scheduler_fixture.hpp"

namespace refocal::test {
namespace {

using namespace std::chrono_literals;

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
