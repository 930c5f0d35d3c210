// A run that fails anywhere is finished by a new job, which has only the files and the last checkpoint.

#include <map>

#include "engine/runtime/job.hpp"
#include "tests/engine/file_like.hpp"
#include "tests/engine/stand_in.hpp"
#include "tests/support/async_device.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {
namespace {

/// Blows once, at a chosen use.
class Fuse {
 public:
  void blow_after(Index uses) { left_ = uses; }
  void use() {
    if (left_-- == 0) throw RunError("injected fault");
  }
  void pass(const std::function<void()>& work) {
    use();
    work();
  }

 private:
  std::atomic<Index> left_ = -1;
};

class FusedMonitor final : public Monitor {
 public:
  explicit FusedMonitor(Fuse& fuse) : fuse_(fuse) {}
  void span(const Span& /*span*/) override { fuse_.use(); }

 private:
  Fuse& fuse_;
};

class FailingStore final : public CheckpointStore {
 public:
  explicit FailingStore(Fuse& fuse) : fuse_(fuse) {}

  std::shared_ptr<const platform::File> open(ArrayId array, Index bytes) override {
    fuse_.use();
    return std::make_shared<platform::File>(platform::File::sized(folder / std::to_string(array), "scratch", bytes));
  }
  void release(ArrayId array) override { std::filesystem::remove(folder / std::to_string(array)); }
  [[nodiscard]] Checkpoint start() const override { return latest_; }
  [[nodiscard]] bool wants_checkpoint() const override { return ++asked_ % 3 == 0; }
  void note(const Checkpoint& checkpoint) override {
    fuse_.use();
    latest_ = checkpoint;
  }

  TemporaryFolder folder;

 private:
  Fuse& fuse_;
  Checkpoint latest_;
  mutable Index asked_ = 0;
};

enum class Fault : std::uint8_t { read, device, write, callback, checkpoints };

class Resuming : public testing::TestWithParam<Fault> {
 protected:
  /// Returns the most chunks that a second job was spared.
  Index fail_everywhere(const Graph& graph, const Plan& plan) {
    Array input = Array::random(graph.arrays[graph.inputs[0]], random_);
    for (Number& value : input.values) value = std::round(100 * value.real());
    const std::vector<std::byte> stored = input.bytes();
    const Array expected = evaluate_whole(graph, {input})[0];
    FileLikeSource source(input.spec, stored.data(), fuse(Fault::read));
    FusedMonitor monitor(fuse(Fault::callback));
    Index most_spared = 0;
    for (Index moment = 0;; ++moment) {
      std::vector<std::byte> result(expected.spec.bytes(), std::byte{0xFF});
      FileLikeSink sink(expected.spec, result.data(), fuse(Fault::write));
      FailingStore checkpoints(fuse(Fault::checkpoints));
      arm(moment);
      const bool failed = fails_with<RunError>(
          "injected", [&] { Job(plan, workspace_, {}).run({&source}, {&sink}, monitor, checkpoints); });
      arm(-1);
      // With other streams, as on a machine with less free memory.
      Job second(restore_plan(graph, outline_of(plan), {.streams = 1 + moment % 3}), workspace_, {});
      if (failed)
        most_spared = std::max(most_spared, second.run({&source}, {&sink}, monitor, checkpoints).chunks_skipped);
      EXPECT_EQ(relative_error(Array::from_bytes(expected.spec, result.data()), expected), 0) << moment;
      EXPECT_TRUE(checkpoints.folder.names().empty()) << moment;
      if (!failed) return most_spared;
    }
  }

  void arm(Index moment) { GetParam() == Fault::device ? device_.fail_after(moment) : fuse_.blow_after(moment); }
  Fuse& fuse(Fault place) { return place == GetParam() ? fuse_ : sound_; }

  ThreadExecutor executor_{3};
  AsyncDevice device_{executor_};
  Workspace workspace_{device_, executor_};
  Fuse fuse_;
  Fuse sound_;
  Random random_{1};
};

TEST_P(Resuming, GoesOnInAnyPassThroughFilesOrMemory) {
  const Shape shape{16, 24};
  const Graph graph = chain(shape, {along_whole(shape, 1), along_whole(shape, 0), along_whole(shape, 1)});
  for (const bool on_disk : {false, true}) {
    const Plan plan = make_plan(graph, {.streams = 2, .caps = {4 * kKiB, on_disk ? 6 * kKiB : kUnlimited}});
    ASSERT_EQ(plan.passes.size(), 3U);
    ASSERT_EQ(plan.scratch_file_bytes > 0, on_disk);
    // Reads of the input are all in the first pass.
    EXPECT_TRUE(fail_everywhere(graph, plan) > 0 || (GetParam() == Fault::read && !on_disk));
  }
}

TEST_P(Resuming, NeverCountsAPartialSumTwice) {
  const Shape shape{3, 256};
  const Graph graph = chain(shape, {reducing(shape, {1}, Accumulation::sum)});
  const Plan plan = make_plan(graph, {.streams = 2, .chunk_buffer_bytes = 1});
  ASSERT_EQ(plan.passes[0].partials, 3);
  const Index spared = fail_everywhere(graph, plan);
  EXPECT_TRUE(spared > 0 && spared % 3 == 0) << spared;
}

TEST_P(Resuming, RemakesWhatItsStreamsHeld) {
  Signature stack = pointwise({2, 7, 64});
  stack.inputs[0] = {{.follows = 0}, {.follows = 2}};
  const Graph graph = chain({2, 64}, {pointwise({2, 64}), stack});
  const Plan plan = make_plan(graph, {.streams = 2, .chunk_buffer_bytes = 1});
  ASSERT_TRUE(plan.passes[0].invariant_nodes[0]);
  EXPECT_GT(fail_everywhere(graph, plan), 0);
}

INSTANTIATE_TEST_SUITE_P(AfterAFault, Resuming,
                         testing::Values(Fault::read, Fault::device, Fault::write, Fault::callback,
                                         Fault::checkpoints));

TEST(Outline, IsRefusedByOtherStepsAndByCapsBelowItsChunks) {
  const Shape shape{64, 512};
  const Graph graph = chain(shape, {along_whole(shape, 1)});
  const Outline outline = outline_of(make_plan(graph, {.streams = 4, .chunk_buffer_bytes = 32 * kKiB}));
  EXPECT_TRUE(fails_with("would work", [&] { restore_plan(graph, outline, {.caps = {32 * kKiB, kUnlimited}}); }));
  EXPECT_TRUE(fails_with("does not fit", [&] { restore_plan(chain(shape, {along_whole(shape, 0)}), outline, {}); }));
}

TEST(Job, RunsAgainAfterMemoryHasRunOut) {
  ThreadExecutor executor(2);
  const Graph graph = chain({8, 64}, {pointwise({8, 64})});
  const Array input{{{8, 64}, kFloat64}, std::vector<Number>(512, 3)};
  const std::vector<std::byte> stored = input.bytes();
  for (Index allocation = 0; allocation < 2; ++allocation) {
    AsyncDevice device(executor);
    Workspace workspace(device, executor);
    std::vector<std::byte> result(stored.size());
    MemorySource source(input.spec, stored.data());
    MemorySink sink(input.spec, result.data());
    const auto run = [&] { Job(make_plan(graph, {}), workspace, {}).run(source, sink); };
    device.refuse_allocation(allocation);
    EXPECT_TRUE(fails_with<RunError>("injected", run));
    run();
    EXPECT_EQ(Array::from_bytes(input.spec, result.data()).values, evaluate_whole(graph, {input})[0].values);
  }
}

}  // namespace
}  // namespace refocal::test
