// Streams through the C++ header.

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <numeric>

#include "refocal/refocal.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

TEST(LibraryStream, TakesABlockInPartsAndGivesResultsInAnyParts) {
  constexpr int64_t kFrames = 500;
  Pipeline pipeline;
  pipeline.set("device", "cpu").set("chunk", "64").add_stage("map").set("expr", "x - index(0) * 2");
  std::vector<double> frames(2 * kFrames);
  std::iota(frames.begin(), frames.end(), 0);
  const refocal_array block = view(frames.data(), {kFrames, 2});
  Stream stream = Context().open(pipeline, view<double>(nullptr, {2}));
  EXPECT_TRUE(fails_with<Error>("must be N x 2 float64", [&] { stream.push(view(frames.data(), {2, kFrames}), 0); }));

  int64_t results = 0;
  std::vector<double> frame(2);
  const auto pull_one_by_one = [&] {
    while (stream.wait(1e9) == REFOCAL_STREAM_READY) {
      EXPECT_EQ(stream.output().axis, 0);
      stream.pull(0, view(frame.data(), {1, 2}));
      EXPECT_EQ(frame, (std::vector<double>{0, 1}));
      ++results;
    }
  };
  int calls = 0;
  for (int64_t taken = 0; taken < kFrames; ++calls) {
    taken = stream.push(block, 1e9, taken);
    pull_one_by_one();
  }
  EXPECT_GT(calls, 1);
  EXPECT_EQ(results, kFrames);
  EXPECT_TRUE(fails_with<Error>("but 0 are ready", [&] { stream.pull(0, view(frame.data(), {1, 2})); }));
  EXPECT_TRUE(fails_with<Error>("none has the index 1", [&] { stream.output(1); }));
  stream.close();
  EXPECT_EQ(stream.wait(1e9), REFOCAL_STREAM_FINISHED);
  EXPECT_EQ(nlohmann::json::parse(stream.report())["frames"], kFrames);
}

}  // namespace
}  // namespace refocal::test
