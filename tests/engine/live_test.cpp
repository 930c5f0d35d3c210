// A stream's threads, on a device with delays and faults.

#include <numeric>

#include "engine/graph/copy_step.hpp"
#include "engine/live/live_job.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/async_device.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

/// Copies frames of one number, in two passes.
class LiveJobs : public testing::Test {
 protected:
  static constexpr double kForever = 1e30;

  LiveJobs() { std::iota(frames_.begin(), frames_.end(), 0); }

  std::unique_ptr<LiveJob> open() {
    Graph graph;
    const ArraySpec spec{{1 << 20}, kFloat64};
    const auto last = make_copy("last", spec);
    graph.outputs = {graph.apply(last, graph.apply(make_copy("first", spec), graph.add_input(spec)))};
    const Endless endless{.roots = {{graph.inputs[0], 0}}, .positional = {last}};
    return std::make_unique<LiveJob>(make_live_plan(graph, endless, {.streams = 2, .chunk_input_bytes = 32}, false),
                                     device_, executor_, std::vector<Source*>{}, "", silent_);
  }

  void take_ready(LiveJob& job) {
    const Interval ready = job.ready().front();
    results_.resize(ready.end());
    job.take(0, ready.size, results_.data() + ready.begin);
  }

  ThreadExecutor executor_{2};
  AsyncDevice device_{executor_};
  Monitor silent_;
  std::vector<double> frames_ = std::vector<double>(600);
  std::vector<double> results_;
};

TEST_F(LiveJobs, HoldAProducerBackForASlowConsumer) {
  const auto job = open();
  EXPECT_EQ(job->wait(0) == LiveJob::State::ready, false);
  std::jthread producer([&] {
    EXPECT_EQ(job->push(frames_.data(), std::ssize(frames_), kForever), std::ssize(frames_));
    job->close();
  });
  Index capacity = 0;
  for (const auto& ring : job->plan().rings) capacity += ring.second.capacity;
  ASSERT_LT(capacity, 100);
  for (LiveJob::State state{}; (state = job->wait(kForever)) != LiveJob::State::finished;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    EXPECT_LE(job->frames_pushed(), std::ssize(results_) + capacity);
    take_ready(*job);
  }
  EXPECT_EQ(results_, frames_);
}

TEST_F(LiveJobs, NeverMakeOneThreadWaitForItself) {
  const auto job = open();
  EXPECT_EQ(job->wait(kForever), LiveJob::State::idle);
  for (Index pushed = 0; pushed < std::ssize(frames_);) {
    const Index taken = job->push(frames_.data() + pushed, std::ssize(frames_) - pushed, kForever);
    ASSERT_GT(taken, 0);
    pushed += taken;
    while (job->wait(kForever) == LiveJob::State::ready) take_ready(*job);
  }
  EXPECT_EQ(results_, frames_);
  job->close();
  EXPECT_TRUE(fails_with("has been closed", [&] { job->push(frames_.data(), 1, 0); }));
}

TEST_F(LiveJobs, GiveWhatWasDoneBeforeAFaultAndThenReportIt) {
  for (Index launches = 0; launches < 40; launches += 3) {
    results_.clear();
    const auto job = open();
    device_.fail_after(launches);
    EXPECT_TRUE(fails_with<RunError>("injected device fault", [&] {
      for (const double& frame : frames_) {
        job->push(&frame, 1, kForever);
        while (job->wait(kForever) == LiveJob::State::ready) take_ready(*job);
      }
    }));
    EXPECT_GE(std::ssize(results_), launches / 4);
    EXPECT_TRUE(std::equal(results_.begin(), results_.end(), frames_.begin()));
    EXPECT_TRUE(fails_with<RunError>("injected", [&] { job->push(frames_.data(), 1, 0); }));
    EXPECT_FALSE(job->is_finished());
  }
}

TEST_F(LiveJobs, CanBeAbandonedOrFailToOpen) {
  device_.slow_down(std::chrono::milliseconds(1));
  EXPECT_GT(open()->push(frames_.data(), std::ssize(frames_), 0), 0);
  device_.refuse_allocation(1);
  EXPECT_TRUE(fails_with<RunError>("injected lack of memory", [&] { open(); }));
}

}  // namespace
}  // namespace refocal::test
