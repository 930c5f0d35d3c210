// However a stream is cut into blocks, its results, joined, are those of a run on the whole.

#include <fstream>

#include "pipeline/stage.hpp"
#include "tests/stages/stage_maker.hpp"
#include "tests/stages/stream_fixture.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {
namespace {

/// A GPU backprojects a stream as it does a run of many frames. A shorter run takes another interpolation.
Index fewest_frames(const StageType& type, Backend backend) {
  return backend == Backend::cuda && type.method == "backproject" ? 10 : 0;
}

/// A stage that works along the first axis, and keeps it first.
std::string along_stream(const ArraySpec& input, Random& random, NamedArrays& arrays) {
  const auto boundary = [&] { return random.pick(std::array{"zero", "replicate", "symmetric", "reflect"}); };
  const auto taps = [&] { return arrays.add(Array::random({{random.between(2, 7)}, kFloat32}, random)); };
  const std::string ones = join(std::vector<std::string>(input.rank() - 1, ", 1"), "");
  const std::string unpadded = join(std::vector<std::string>(input.rank() - 1, ", [0, 0]"), "");
  const std::vector<std::string> choices{
      text("type = 'convolve'\nkernel = {}\naxes = [0]\nboundary = '{}'\nshape = '{}'\nmethod = '{}'", taps(),
           boundary(), random.pick(std::array{"same", "full", "valid"}), random.pick(std::array{"direct", "fft"})),
      text("type = 'median'\nsize = [{}{}]\nboundary = '{}'", random.between(2, 5), ones, boundary()),
      text("type = 'frame'\naxis = 0\nlength = {}\nstep = {}", random.between(1, 4), random.between(1, 5)),
      text("type = 'bin'\nfactor = [{}{}]", random.between(2, 3), ones),
      text("type = 'resample'\naxis = 0\nfactor = [{}, {}]\nboundary = '{}'", random.between(1, 3),
           random.between(1, 4), boundary()),
      text("type = 'select'\nindex = '[{}:{}:{}]'", random.between(0, 3), random.pick(std::array{"", "-1", "-3"}),
           random.between(1, 3)),
      text("type = 'pad'\nwidth = [[{}, {}]{}]\nboundary = '{}'", random.between(0, 9), random.between(0, 9), unpadded,
           boundary()),
      "type = 'map'\nexpr = 'x .* (1 + index(0))'",
      text("type = 'repeat'\ncount = 2\nbody = [{{ type = 'convolve', kernel = {}, axes = [0], boundary = '{}' }}]",
           taps(), boundary())};
  return "[[stage]]\n" + random.pick(choices) + "\n";
}

TEST_P(Streams, GiveTheResultOfRandomPipelines) {
  Index streamed = 0;
  for (Index seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Shape shape{random.between(1, 60), random.between(3, 6), random.between(9, 14)};
    const Array input = Array::random({shape, random.pick(kWorkingTypes)}, random);
    std::string toml = random.coin() ? "" : "[[stage]]\ntype = 'coordinates'\naxis = 0\nlabel = 't'\nscale = 0.25\n";
    for (Index tries = 0, wanted = random.between(1, 4); tries < 20 && wanted > 0; ++tries) {
      const ArraySpec spec = lower(toml, input.spec, arrays_).result().spec;
      if (spec.rank() < 2 || spec.elements() > 8000) break;
      const StageType& type = stage_types()[random.between(0, std::ssize(stage_types()) - 1)];
      // These magnify rounding, or leave nothing but that to a later sum, or need inputs of their own.
      if (contains(std::array{"cast", "clutter", "complex", "cuda", "demean", "unwrap"}, type.type)) continue;
      if (spec.shape[0] < fewest_frames(type, GetParam())) continue;
      StageMaker maker(spec, random, arrays_);
      const std::string table =
          random.coin() ? along_stream(spec, random, arrays_)
                        : text("[[stage]]\ntype = '{}'\n{}\n{}\n", type.type, (maker.*kRecipes.at(type.name()))(),
                               type.method.empty() ? "" : text("method = '{}'", type.method));
      try {
        if (lower(toml + table, input.spec, arrays_).result().spec.elements() == 0) continue;
        lower_stream(toml + table, input.spec);
      } catch (const InputError&) {
        continue;
      }
      toml += table;
      --wanted;
      ++streamed;
    }
    expect_runs_result(toml, input, random);
  }
  EXPECT_GT(streamed, 200);
}

TEST_P(Streams, TakeEveryStagesExample) {
  for (const StageType& type : stage_types()) {
    if (type.type == "cuda" || type.type == "complex") continue;
    // One more axis makes a batch of whatever the example works on, unless it names the first axis.
    Shape shape = type.example.input;
    shape.insert(shape.begin(), std::max<Index>(fewest_frames(type, GetParam()), 3));
    const Array input = Array::random({shape, kFloat32}, random_);
    // These examples are for a limited number of frames.
    if (type.type == "clutter" || type.type == "reshape") continue;
    expect_runs_result(type.example_table(), input, random_);
  }
}

TEST_P(Streams, BackprojectAFewFramesAsTheStartOfALongRun) {
  const std::string toml = std::ranges::find(stage_types(), "backproject", &StageType::method)->example_table();
  const auto first_three = [](Array array) {
    array.spec.shape[0] = 3;
    array.values.resize(array.spec.elements());
    return array;
  };
  const Array many = Array::random({{12, 2, 64}, kFloat32}, random_);
  const Array few = first_three(many);
  const auto stream = open(lower_stream(toml, few.spec));
  Caller caller(*stream, few);
  caller.push_all(random_);
  EXPECT_TRUE(matches(caller.results[0], first_three(run(toml, many))));
}

TEST_P(Streams, KeepBranchesInStep) {
  fuses_ = true;
  expect_runs_result({"type = 'convolve', name = 'slow', output = true, kernel = { box = 12 }, axes = [0]",
                      "type = 'bin', name = 'few', output = true, factor = [4, 1, 1]",
                      "type = 'median', name = 'middle', input = 'input', size = [5, 1, 1]",
                      "type = 'map', input = 'input', expr = 'x - slow + middle .* index(0)'"},
                     {70, 4, 6});
}

TEST_P(Streams, JoinBranchesThatLagByAnyAmount) {
  for (Index seed = 0; seed < 15; ++seed) {
    Random random(seed);
    const auto filter = [&](const char* from, const char* name) {
      return text("type = 'convolve', input = '{}', name = '{}', kernel = {{ box = {} }}, axes = [0], boundary = '{}'",
                  from, name, random.between(1, 25), random.pick(std::array{"zero", "reflect"}));
    };
    const Index shift = random.between(1, 20);
    const std::string toml =
        stages({filter("input", "a"), filter("a", "b"), filter("input", "c"),
                text("type = 'pad', input = 'a', width = [[{}, 0], [0, 0]], boundary = 'replicate'", shift),
                text("type = 'select', name = 'late', index = '[:-{}]'", shift),
                text("type = 'select', input = 'b', name = 'one', index = '[{}]'", random.between(0, 20)),
                "type = 'map', expr = 'input + b + c + late + one'", "type = 'bin', factor = [3, 1]"});
    expect_runs_result(toml, Array::random({{70, 16}, kFloat64}, random), random);
  }
}

TEST_P(Streams, CutDopplerEnsembles) {
  const std::string velocity = "type = 'doppler', axis = 1, prf = 1e4, frequency = 5e6, speed = 1540, smooth = 2";
  for (const char* const cut :
       {"type = 'frame', axis = 0, length = 8, step = 3", "type = 'reshape', shape = [-1, 8, 5, 6]"})
    expect_runs_result({cut, "type = 'clutter', axis = 1, rank = 1", velocity}, {48, 5, 6}, kComplex128);
  expect_runs_result({"type = 'reshape', shape = [-1, 4]"}, {30, 6});
  expect_runs_result({"type = 'reshape', shape = [-1]", "type = 'frame', length = 16, step = 5, sample_rate = 100",
                      "type = 'fft', window = 'hann'", "type = 'map', expr = 'x .* coordinate(0) + coordinate(1)'"},
                     {30, 6});
}

TEST_P(Streams, UseFurtherInputsAndEarlyFrames) {
  fuses_ = true;
  const std::string inputs =
      text("inputs = {{ dark = {} }}\n", arrays_.add(Array::random({{5, 8, 12}, kFloat32}, random_)));
  const std::string toml =
      inputs +
      stages({"type = 'reduce', input = 'dark', name = 'd', output = true, op = 'mean', axes = [0]",
              "type = 'map', input = 'input', name = 'light', expr = 'x - d'", "type = 'select', index = '[2:20:3]'",
              "type = 'reduce', name = 'start', op = 'median', axes = [0]", "type = 'map', expr = 'light - start'",
              "type = 'demodulate', carrier = 'auto', radius = 0.2"});
  expect_runs_result(toml, Array::random({{40, 8, 12}, kFloat32}, random_), random_);

  fuses_ = false;
  expect_runs_result(toml, Array::random({{10, 8, 12}, kFloat32}, random_), random_);
}

TEST_P(Streams, TellACudaStageEachFramesIndex) {
  if (GetParam() != Backend::cuda) GTEST_SKIP() << "the stage needs a GPU";
  const TemporaryFolder folder;
  std::ofstream(folder / "change.cu")
      << "__global__ void change(refocal::Chunk chunk) {\n"
         "  for (const refocal::Point p : chunk) p.out() = p.in(1, 0, 0) - p.in(-1, 0, 1) + p.index(0);\n}\n";
  for (const char* const boundary : {"zero", "reflect"}) {
    expect_runs_result({text("type = 'cuda', source = '{}', entry = 'change', halo = [1, 0, 1], boundary = '{}'",
                             (folder / "change.cu").string(), boundary)},
                       {30, 5, 7});
  }
}

TEST_P(Streams, GiveEachResultAsSoonAsItsFramesHaveCome) {
  const Array input = Array::random({{12, 2}, kFloat32}, random_);
  const std::vector<std::pair<std::string, Shape>> cases{
      {"type = 'map', expr = '2 * x'", {1, 2, 3, 4, 5, 6}},
      {"type = 'convolve', kernel = [1, 2, 3, 4, 5], axes = [0]", {0, 0, 1, 2, 3, 4}},
      {"type = 'select', index = '[::3]'", {1, 1, 1, 2, 2, 2}},
      {"type = 'select', index = '[:-2:3]'", {0, 0, 1, 1, 1, 2}},
      {"type = 'frame', axis = 0, length = 3, step = 2", {0, 0, 1, 1, 2, 2}}};
  for (const auto& [table, counts] : cases) {
    const auto stream = open(lower_stream(stages({table}), input.spec), {.min_fused_elements = kUnlimited});
    Caller caller(*stream, input);
    for (const Index count : counts) {
      caller.push(1);
      caller.take();
      EXPECT_EQ(caller.results[0].spec.shape[0], count) << table;
    }
  }
}

TEST_P(Streams, GoOnBeyondTheirNominalLength) {
  const std::string toml =
      stages({"type = 'resample', axis = 0, factor = [2, 3]", "type = 'map', expr = 'x + index(0)'",
              "type = 'convolve', kernel = [1, -3, 2], axes = [0], boundary = 'reflect'"});
  const Array input = Array::random({{200'000}, kFloat64}, random_);
  const auto stream = open(lower_stream(toml, input.spec, 1));
  ASSERT_LT(stream->lowering().input().shape[0], 70'000);
  Caller caller(*stream, input);
  caller.push(200'000);
  stream->close();
  caller.take();
  EXPECT_LE(relative_error(caller.results[0], run(toml, input)), 1e-9);
}

REFOCAL_ON_EACH_BACKEND(Streams);

}  // namespace
}  // namespace refocal::test
