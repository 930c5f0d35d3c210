// A stream stays within bounded memory, however long it runs.

#include <fstream>

#include "tests/stages/stream_fixture.hpp"

namespace refocal::test {
namespace {

TEST_P(Streams, StayUnderTheirCaps) {
  const std::string toml = stages({"type = 'median', size = [9, 1, 1]", "type = 'convolve', kernel = { box = 3 }"});
  const Array input = Array::random({{20, 64, 64}, kFloat32}, random_);
  const StreamLowering lowering = lower_stream(toml, input.spec);
  const auto stream = open(lowering, {.device_memory = 64 * kKiB, .host_memory = 400 * kKiB});
  EXPECT_LE(stream->plan().peak.device, 64 * kKiB);
  EXPECT_LE(stream->plan().peak.host, 400 * kKiB);
  Caller caller(*stream, input);
  caller.push_all(random_);
  EXPECT_TRUE(matches(caller.results[0], run(toml, input)));
  EXPECT_TRUE(
      fails_with("host_memory = 64", [&] { open(lowering, {.device_memory = 64 * kKiB, .host_memory = 64 * kKiB}); }));
}

TEST_P(Streams, KeepWhatTheMemoryCannotHoldInScratchFiles) {
  const std::string toml = stages({"type = 'demean', axes = [0]"});
  const Array input = Array::random({{300, 32, 32}, kFloat32}, random_);
  const EngineSettings caps{.chunk_bytes = 16 * kKiB, .device_memory = 256 * kKiB, .host_memory = 512 * kKiB};
  const auto stream = open(lower_stream(toml, input.spec), caps);
  const std::vector<std::byte> bytes = input.bytes();
  // Nothing is pulled before the end.
  for (Index pushed = 0; pushed < 300;) pushed += stream->push(bytes.data() + pushed * 4 * kKiB, 300 - pushed, 0.001);
  stream->close();
  Caller caller(*stream, input);
  caller.take();
  EXPECT_TRUE(matches(caller.results[0], run(toml, input)));
  EXPECT_NE(join(stream->lowering().warnings).find("its result comes only on closing"), std::string::npos);
}

TEST_P(Streams, LeaveMemoryFlatOverAMillionFrames) {
  const auto resident_pages = [] {
    Index size = 0;
    Index resident = 0;
    std::ifstream("/proc/self/statm") >> size >> resident;
    return resident;
  };
  if (resident_pages() == 0) GTEST_SKIP() << "this system has no /proc to tell the memory in use";
  const ArraySpec input{{1, 4, 8}, kFloat32};
  const auto stream = open(lower_stream(stages({"type = 'convolve', kernel = [1, 1, 1], axes = [0]"}), input),
                           {.chunk_bytes = 64 * kKiB});
  const std::vector<float> frame(32, 1);
  Index results = 0;
  [[maybe_unused]] Index early = 0;
  const auto pull = [&](double seconds) {
    for (const ResultBlock& block : stream->pull(seconds)) results += block.frames.size;
  };
  for (Index pushed = 0; pushed < 1'000'000;) {
    if (stream->push(frame.data(), 1, 0) == 0) {
      pull(kPatience);
    } else if (++pushed == 200'000) {
      early = resident_pages();
    }
  }
#ifndef __SANITIZE_ADDRESS__  // It holds freed memory back.
  EXPECT_LT(resident_pages() - early, 512) << "pages of 4 KiB, which is under 3 bytes a frame";
#endif
  stream->close();
  while (!stream->is_finished()) pull(kPatience);
  EXPECT_EQ(results, 1'000'000);
}

}  // namespace
}  // namespace refocal::test
