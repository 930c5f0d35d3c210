#include "runner/tuner.hpp"

#include "engine/runtime/memory_endpoint.hpp"
#include "pipeline/pipeline_file.hpp"
#include "tests/stages/stage_fixture.hpp"

namespace refocal::test {
namespace {

Tuning chosen(const TimeTuning& time) {
  const TuningResult result = search_tunings(time, 16, kTuningSeconds);
  return result.trials.at(result.best).tuning;
}

TEST(Tuner, FindsEachSettingsBest) {
  const auto time = [](const Tuning& tuning, double) {
    const auto away = [](Index value, Index best) { return std::abs(std::log2(value) - std::log2(best)); };
    return 1 + away(tuning.streams.value_or(12), 2) + away(tuning.chunk_bytes.value_or(16 * kMiB), 64 * kMiB) +
           away(tuning.threads.value_or(16), 8);
  };
  EXPECT_EQ(chosen(time), (Tuning{2, 64 * kMiB, 8}));
}

TEST(Tuner, KeepsAutoAgainstASmallGainAndAgainstLuck) {
  EXPECT_EQ(chosen([](const Tuning& tuning, double) { return tuning.streams == 4 ? 0.97 : 1; }), Tuning{});
  bool is_first = true;
  EXPECT_EQ(chosen([&](const Tuning& tuning, double) {
              return tuning.streams == 4 && std::exchange(is_first, false) ? 0.5 : 1;
            }),
            Tuning{});
}

TEST(Tuner, ChangesOneKeyOfAFileAndNothingElse) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[engine] # é\n  streams =  'auto'  # why\n", "[engine] # é\n  streams =  8  # why\n"},
      {"\xEF\xBB\xBF[engine] # a\r\nthreads = 2\r\n", "\xEF\xBB\xBF[engine] # a\r\nstreams = 8\r\nthreads = 2\r\n"},
      {"engine = { scratch = 'é測', streams = 12 } # b", "engine = { scratch = 'é測', streams = 8 } # b"},
      {"engine = { threads = 2 }", "engine = { streams = 8, threads = 2 }"},
      {"engine = {}", "engine = { streams = 8 }"},
      {"# c\nengine.threads = 2\n", "# c\nengine.streams = 8\nengine.threads = 2\n"},
      {"engine.streams = 1_0", "engine.streams = 8"},
      {"[engine]", "[engine]\nstreams = 8"},
      {"[[stage]]\ntype = 'fft' # [engine]", "[[stage]]\ntype = 'fft' # [engine]\n\n[engine]\nstreams = 8\n"}};
  for (const auto& [before, after] : cases) EXPECT_EQ(with_engine_key(before, "streams", "8"), after);
}

using Sampling = StageTest;

TEST_P(Sampling, CoversEveryPassAndLeavesTheJobUsable) {
  const Array input = Array::random({{200, 300}, kComplex64}, random_);
  const std::string toml = "[[stage]]\ntype = 'fft'\naxes = [0, 1]";
  const Lowering lowering = lower(toml, input.spec, arrays_);
  Job job = engine().prepare(lowering.graph, {.device_memory = 64 * kKiB, .host_memory = 128 * kKiB});
  ASSERT_EQ(job.plan().passes.size(), 2U);
  const std::vector<std::byte> stored = input.bytes();
  std::vector<std::byte> result(stored.size(), std::byte{0xFF});
  MemorySource source(input.spec, stored.data());
  MemorySink sink(input.spec, result.data());
  Monitor silent;
  EXPECT_GT(job.sample({&source}, {&sink}, silent, 0), 0);
  EXPECT_NE(result.front(), std::byte{0xFF});
  EXPECT_EQ(result.back(), std::byte{0xFF});
  EXPECT_TRUE(matches(run_lowered(std::move(job), lowering, input, report_), run(toml, input)));
}

REFOCAL_ON_EACH_BACKEND(Sampling);

}  // namespace
}  // namespace refocal::test
