// What a stream gives only on closing, and what it refuses because that needs the end.

#include "tests/stages/stream_fixture.hpp"

namespace refocal::test {
namespace {

TEST_P(Streams, ReduceAllFramesOnClosing) {
  for (const char* const op : {"mean", "sum", "max", "min", "std"}) {
    for (const char* const axes : {"[0]", "[0, 2]", "[0, 1, 2], keepdims = true"}) {
      Array input = Array::random({{37, 3, 70}, kFloat64}, random_);
      for (Number& value : input.values) value += 1e3;
      expect_runs_result(
          stages({text("type = 'reduce', op = '{}', axes = {}", op, axes), "type = 'map', expr = '2 * x'"}), input,
          random_);
    }
  }
  expect_runs_result({"type = 'select', index = '[::2]'", "type = 'reduce', op = 'std', axes = [0], ddof = 1"}, {21, 4},
                     kComplex64);
}

TEST_P(Streams, CutAHeadShortAsARunDoes) {
  const std::string head = "type = 'select', index = '[:50]'";
  const std::string mean = "type = 'reduce', name = 'm', op = 'mean', axes = [0]";
  const std::string subtract = "type = 'map', expr = 'input - m'";
  for (const Index frames : {20, 60}) {
    for (const std::vector<std::string>& tables : std::vector<std::vector<std::string>>{
             {head},
             {"type = 'select', index = '[7:50:4, 1:]'", "type = 'fft', axes = [0]"},
             {head, mean, subtract},
             {head, mean, subtract, "type = 'reduce', op = 'median', axes = [0]"},
             {"type = 'transpose', order = [1, 0], name = 't', output = true", "type = 'select', index = '[:, 3:40]'"},
             {"type = 'select', index = '[:5]'", mean, subtract + ", name = 'y', output = true", head,
              "type = 'reduce', name = 'top', op = 'max', axes = [0]", "type = 'map', expr = 'y ./ top'"}})
      expect_runs_result(tables, {frames, 6});
  }
  const Array few = Array::random({{20, 6}, kFloat32}, random_);
  const auto close_early = [&](const std::vector<std::string>& tables) {
    const auto stream = open(lower_stream(stages(tables), few.spec));
    Caller(*stream, few).push_all(random_);
    return join(stream->warnings());
  };
  EXPECT_NE(close_early({head, mean, subtract}).find("is cut short"), std::string::npos);
  EXPECT_TRUE(fails_with("ended after 20 frames, which is too few for its select",
                         [&] { close_early({"type = 'select', index = '[30:50]'", mean, subtract}); }));
}

TEST_P(Streams, RunALastStageThatNeedsTheEndOnClosing) {
  for (const char* const last :
       {"type = 'reduce', op = 'median', axes = [0] }, { type = 'map', expr = 'x - sum'",
        "type = 'reduce', op = 'argmax', axes = [0]", "type = 'reduce', op = 'argmin', axes = [0, 2]",
        "type = 'fft', axes = [0]", "type = 'demean', axes = [0]", "type = 'rescale', per = 'all', to = 'float32'",
        "type = 'select', index = '[::-1]'", "type = 'select', index = '[-5:]'", "type = 'map', expr = 'x / size(0)'",
        "type = 'map', expr = 'input - sum'"}) {
    expect_runs_result({"type = 'coordinates', axis = 0, label = 't', scale = 0.5",
                        "type = 'reduce', name = 'sum', output = true, op = 'sum', axes = [0]",
                        "type = 'bin', input = 'input', name = 'few', output = true, factor = [2, 1, 1]", last},
                       {23, 4, 6});
  }
  expect_runs_result({"type = 'coordinates', axis = 0, label = 't', scale = 0.5", "type = 'fft', axes = [0]"}, {23});
  expect_runs_result({"type = 'transpose', order = [1, 2, 0]", "type = 'demean'"}, {23, 4, 6});
}

TEST_P(Streams, RunALastStageOnWholePeriodsWhereverTheyStart) {
  const std::string median = "type = 'reduce', op = 'median', axes = [0]";
  const std::vector<std::pair<std::string, Index>> cases{{"type = 'select', index = '[3:]'", 33},
                                                         {"type = 'resample', axis = 0, factor = [2, 3]", 45}};
  for (const auto& [first, frames] : cases) {
    const std::vector<std::string> tables{first, "type = 'reshape', shape = [-1, 5, 6]", median};
    expect_runs_result(tables, {frames, 6});
    // A run would refuse two more frames, and a stream leaves them over.
    const Array input = Array::random({{frames + 2, 6}, kFloat32}, random_);
    const auto stream = open(lower_stream(stages(tables), input.spec));
    Caller caller(*stream, input);
    caller.push_all(random_);
    EXPECT_EQ(caller.results[0].spec.shape, (Shape{5, 6}));
  }
}

TEST_P(Streams, RefuseWhatNeedsTheEndAndIsNotLast) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"type = 'fft', axes = [0]", "this fft needs all of the stream's frames at once"},
      {"type = 'demean', axes = [0]", "put a frame stage before it"},
      {"type = 'rescale', per = 'all'", "this rescale needs all"},
      {"type = 'convolve', kernel = [1, 2], axes = [0], boundary = 'circular'", "choose another boundary"},
      {"type = 'select', index = '[::-1]'", "counts from the stream's last frame"},
      {"type = 'map', expr = 'x / size(0)'", "asks for the stream's size"},
      {"type = 'reshape', shape = [2, -1]", "put the -1 where the frames are counted"},
      {"type = 'reduce', name = 'm', op = 'mean', axes = [0] }, { type = 'map', expr = 'input - m'",
       "this map needs a result of all of the stream's frames"},
      {"type = 'map', expr = 'x + b', inputs = { b = [1, 2, 3] }", "against N x 4 x 6"}};
  for (const auto& [table, words] : cases)
    EXPECT_TRUE(fails_with(words, [&] {
      lower_stream(stages({table, "type = 'map', expr = '2 * x'"}), {{1, 4, 6}, kFloat32});
    })) << table;
}

}  // namespace
}  // namespace refocal::test
