#pragma once

#include "engine/runtime/job.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "tests/engine/file_like.hpp"
#include "tests/engine/stand_in.hpp"
#include "tests/support/async_device.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {

/// Makes memory behave as a file does: calls must come one at a time, and may be slow or fail.
class Turnstile {
 public:
  void fail_after(Index calls) { calls_until_fault_ = calls; }

  void pass(const std::function<void()>& work) {
    REFOCAL_CHECK(!busy_.exchange(true));
    const bool fails = calls_until_fault_-- == 0;
    std::this_thread::sleep_for(std::chrono::microseconds(calls_until_fault_ % 5 == 0 ? 200 : 0));
    work();
    busy_ = false;
    if (fails) throw RunError("injected file fault");
  }

 private:
  std::atomic<bool> busy_ = false;
  Index calls_until_fault_ = -1;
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
                               : keep(std::make_shared<FileLikeSource<Turnstile>>(input.spec, data, reads_)));
    }
    for (const ArrayId array : graph.outputs) {
      const ArraySpec& spec = graph.arrays[array];
      void* const data = stored.emplace_back(spec.bytes(), std::byte{0xFF}).data();
      sinks.push_back(memory ? static_cast<Sink*>(keep(std::make_shared<MemorySink>(
                                   spec, data, GetParam().output_memory.value_or(*memory))))
                             : keep(std::make_shared<FileLikeSink<Turnstile>>(spec, data, writes_)));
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

  /// On any number of streams and in chunks of any size, with a plan that keeps to the caps.
  Plan expect_right_within(MemoryUse caps, const Graph& graph, Random& random) {
    Plan plan = expect_right(
        graph, {.streams = random.between(1, 5), .chunk_input_bytes = random.between(1, 2000), .caps = caps});
    EXPECT_LE(plan.peak.device, caps.device);
    EXPECT_LE(plan.peak.host, caps.host * GetParam().devices);
    return plan;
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

inline const Shape kShape{5, 80};

inline const Rig kStaged{"async_files", true, {}};
inline const Rig kPageable{"async_pageable", true, MemoryKind::pageable};
inline const Rig kThreeStaged{.name = "three_files", .async = true, .devices = 3};
inline const Rig kTwoPageable{"two_pageable", true, MemoryKind::pageable, {}, 2};

}  // namespace refocal::test
