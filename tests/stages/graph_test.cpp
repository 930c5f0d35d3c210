#include <numbers>

#include "engine/runtime/memory_endpoint.hpp"
#include "pipeline/document.hpp"
#include "pipeline/pipeline_file.hpp"
#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

class Graphs : public StageTest {
 protected:
  /// Returns the outputs without the readings.
  std::vector<Array> run_graph(const std::string& toml, const Array& input, const EngineSettings& settings) {
    const Lowering lowering = lower(toml, input.spec, arrays_);
    std::vector<Array> outputs = run_all(lowering, input, settings);
    outputs.resize(lowering.outputs.size());
    return outputs;
  }

  void expect_however_cut(const std::string& toml, const Array& input, const std::vector<Array>& expected) {
    const Index least = min_memory(lower(toml, input.spec, arrays_).graph).device;
    for (const EngineSettings& settings : std::vector<EngineSettings>{
             {}, {.streams = 3, .chunk_bytes = 512}, {.device_memory = 2 * least}, {.device_memory = 9 * least}}) {
      const std::vector<Array> outputs = run_graph(toml, input, settings);
      ASSERT_EQ(outputs.size(), expected.size());
      for (std::size_t i = 0; i < outputs.size(); ++i) EXPECT_TRUE(matches(outputs[i], expected[i])) << "output " << i;
    }
  }

  reference::Convolution blur(const Shape& taps, const std::string& boundary) {
    Array kernel = Array::random({taps, kFloat64}, random_);
    for (Number& tap : kernel.values) tap = std::abs(tap) / static_cast<double>(kernel.values.size());
    return {.kernel = kernel, .boundary = boundary};
  }
};

/// `second` repeats along the first axes of `first`.
Array combined(Array first, const Array& second, const std::function<Number(Number, Number)>& join) {
  for (std::size_t i = 0; i < first.values.size(); ++i)
    first.values[i] = join(first.values[i], second.values[i % second.values.size()]);
  return first;
}

Array mean_of_frames(const Array& frames) {
  Array mean{{{frames.spec.shape.begin() + 1, frames.spec.shape.end()}, frames.spec.dtype}};
  mean.values.resize(mean.spec.elements());
  for (std::size_t i = 0; i < frames.values.size(); ++i)
    mean.values[i % mean.values.size()] += frames.values[i] / static_cast<double>(frames.spec.shape[0]);
  return mean;
}

/// The same tables, as a body.
std::string in_body(std::string tables) {
  for (std::size_t at = 0; (at = tables.find("[[stage", at)) != std::string::npos;) tables.insert(at += 7, ".body");
  return tables;
}

std::string map_stage_table(const std::string& expression, const std::string& keys = "") {
  return text("[[stage]]\ntype = 'map'\nexpr = '{}'\n{}\n", expression, keys);
}

std::string repeat_table(Index count, const std::string& body, const std::string& keys = "") {
  return text("[[stage]]\ntype = 'repeat'\ncount = {}\n{}\n{}", count, keys, in_body(body));
}

const std::string kMeanOfFrames = "[[stage]]\ntype = 'reduce'\nop = 'mean'\naxes = [0]\n";

TEST_P(Graphs, JoinBranchesWithUnequalHalosInOnePassOfSmallChunks) {
  const Array input = Array::random({{3, 40, 150}, kFloat64}, random_);
  for (const char* boundary : {"zero", "symmetric", "circular"}) {
    const reference::Convolution wide = blur({5, 8}, boundary);
    const reference::Convolution narrow = blur({3, 2}, "reflect");
    const std::string toml = convolve_table(wide, "direct", arrays_) + "name = 'wide'\noutput = true\n" +
                             convolve_table(narrow, "direct", arrays_) + "input = 'input'\n" +
                             map_stage_table("input + x - wide");
    const Array blurred = reference::convolve(input, wide);
    const Array sum = combined(input, reference::convolve(input, narrow), std::plus{});
    expect_however_cut(toml, input, {combined(sum, blurred, std::minus{}), blurred});
    run_graph(toml, input, {.chunk_bytes = 512});
    EXPECT_EQ(plan_.passes.size(), 1U);
    EXPECT_GT(plan_.chunks(), 3 * 2);
  }
}

TEST_P(Graphs, StreamTheMainInputOnceAfterItsSideBranches) {
  const Array input = Array::random({{40, 16, 64}, kFloat64}, random_);
  const Array dark = Array::random({{400, 16, 64}, kFloat64}, random_);
  const std::string toml = text("[inputs]\ndark = {}\n", arrays_.add(dark)) +
                           map_stage_table("2 * x", "name = 'twice'") + kMeanOfFrames + "input = 'dark'\n" +
                           map_stage_table("twice - x", "name = 'clean'") + kMeanOfFrames +
                           "name = 'mean'\noutput = true\n" + map_stage_table("clean.^2");
  const Array clean = combined(input, mean_of_frames(dark), [](Number x, Number level) { return 2.0 * x - level; });
  expect_however_cut(toml, input, {combined(clean, clean, std::multiplies{}), mean_of_frames(clean)});
  run_graph(toml, input, {.chunk_bytes = 16 * kKiB});
  ASSERT_EQ(plan_.intermediates.size(), 1U);
  EXPECT_EQ(plan_.graph.arrays[plan_.intermediates[0].array].shape, (Shape{16, 64}));
  EXPECT_EQ(plan_.passes.size(), 2U);
}

TEST_P(Graphs, TakeACarrierThatAnotherStageFound) {
  Array fringes{{{32, 48}, kFloat64}};
  for_each_position(whole(fringes.spec.shape), [&](const Shape& at) {
    fringes.values.emplace_back(std::cos(2 * std::numbers::pi * static_cast<double>(2 * at[0] + at[1]) / 8));
  });
  const Array input = Array::random({{3, 32, 48}, kFloat64}, random_);
  const std::string demodulate = "[[stage]]\ntype = 'demodulate'\nradius = 0.1\n";
  const std::string toml = text("[inputs]\nempty = {}\n", arrays_.add(fringes)) + demodulate +
                           "input = 'empty'\nname = 'reference'\n" + demodulate +
                           "input = 'input'\ncarrier = 'reference.carrier'\n";
  expect_however_cut(toml, input, {run(demodulate + "carrier = [0.25, 0.125]", input)});
}

TEST_P(Graphs, RepeatABodyThatNamesItsOwnInputAndWhatLiesOutside) {
  const Array input = Array::random({{4, 24, 70}, kFloat64}, random_);
  const reference::Convolution kernel = blur({3, 5}, "replicate");
  for (const Index rounds : {1, 2, 7}) {
    Array expected = input;
    for (Index round = 0; round < rounds; ++round) {
      const Array residual = combined(input, reference::convolve(expected, kernel), std::minus{});
      expected = combined(expected, residual, [](Number u, Number rest) { return u + rest / 2.0; });
    }
    const std::string body = convolve_table(kernel, "auto", arrays_) + map_stage_table("u + (input - x) / 2");
    expect_however_cut(repeat_table(rounds, body, "name = 'u'"), input, {expected});
  }
}

TEST_P(Graphs, KeepAFrameOnTheDeviceForAllRoundsIfItFits) {
  const Array input = Array::random({{6, 32, 32}, kComplex64}, random_);
  const reference::AngularSpectrum step{5e-7, 2e-6, 2e-6, {1e-6}};
  const std::string toml = repeat_table(60, focus_table(step));
  const Array expected = reference::focus(input, {5e-7, 2e-6, 2e-6, {60e-6}});
  EXPECT_LE(relative_error(run_graph(toml, input, {.chunk_bytes = 16 * kKiB})[0], expected), 1e-4);
  EXPECT_EQ(plan_.passes.size(), 1U);
  EXPECT_EQ(plan_.chunks(), 3);
  const Index least = min_memory(lower(toml, input.spec, arrays_).graph).device;
  EXPECT_LE(relative_error(run_graph(toml, input, {.device_memory = least + 4 * kKiB})[0], expected), 1e-4);
  EXPECT_GT(plan_.passes.size(), 60U);
}

TEST_P(Graphs, RepeatBodiesThatNestOrChangeTheTypeOrTheShape) {
  const Array counts{{{2, 2}, {Scalar::uint8}}, {1, 2, 3, 4}};
  expect_however_cut(repeat_table(3, repeat_table(4, map_stage_table("x + 1")) + map_stage_table("x * 1i")), counts,
                     {{{{2, 2}, kComplex64}, {{-4, -1}, {-4, -2}, {-4, -3}, {-4, -4}}}});
  expect_however_cut(repeat_table(5, "[[stage]]\ntype = 'transpose'\n"), counts, {{{{2, 2}, kFloat32}, {1, 3, 2, 4}}});
  expect_however_cut(repeat_table(3, "[[stage]]\ntype = 'convolve'\nkernel = [1, 1]\nshape = 'full'\n"),
                     {{{1}, kFloat32}, {2}}, {{{{4}, kFloat32}, {2, 6, 6, 2}}});
}

REFOCAL_ON_EACH_BACKEND(Graphs);

TEST(BadGraphs, AreRefusedWithTheLineAndTheCause) {
  NamedArrays arrays;
  const std::string inputs = text("[inputs]\ndark = {}\n", arrays.add({{{3}, kFloat32}, {1, 2, 3}}));
  const std::string named = map_stage_table("x", "name = 'a'");
  const std::string focus = "[[stage]]\ntype = 'focus'\nmethod = 'angular-spectrum'\nspacing = 1e-6\ndistance = 0\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {named + map_stage_table("x", "input = 'b'"), R"(p.toml:8: no input or earlier stage is named "b")"},
      {map_stage_table("x + b"), "p.toml:3: "},
      {named + named, R"(p.toml:8: the name "a" is taken)"},
      {inputs + map_stage_table("x", "name = 'dark'"), R"(p.toml:6: the name "dark" is taken)"},
      {map_stage_table("x", "name = 'x'"), "p.toml:4: \"x\" is what an expression calls its stage"},
      {map_stage_table("x", "name = 'a b'"), "p.toml:4: name must be a letter"},
      {map_stage_table("x", "output = true"), "p.toml:4: an output is stored under its stage's name"},
      {named + map_stage_table("input"), R"(p.toml:4: no stage uses "a"; to store it, add output = true)"},
      {map_stage_table("x") + map_stage_table("x", "input = 'input'"),
       "p.toml:1: no stage uses the result of this map"},
      {inputs + named, R"(p.toml:2: no stage uses the input "dark")"},
      {inputs + map_stage_table("dark"), "no stage uses the main input"},
      {inputs + map_stage_table("x - dark"), "p.toml:5: dark is 3, which does not broadcast against 4 x 8"},
      {named + focus + "wavelength = 'a.carrier'", R"(p.toml:10: a has no measurement "carrier")"},
      {"[[stage]]\ntype = 'demodulate'\nradius = 0.1\nname = 'a'\n" + focus + "wavelength = 'a.carrier'",
       "p.toml:10: wavelength cannot be a stage's measurement here"},
      {repeat_table(2, map_stage_table("x", "name = 'a'\noutput = true")), "p.toml:9: a stage in a body"},
      {repeat_table(2, named) + map_stage_table("x", "input = 'a'"), R"(no input or earlier stage is named "a")"},
      {repeat_table(2, "", "body = []"), "p.toml:4: body needs at least one stage"},
      {focus + "speed = 1", R"(it belongs to the method "stolt" or "backproject", not "angular-spectrum")"},
      {focus + "wavelenght = 1", R"(did you mean "wavelength"?)"},
      {focus + "one_way = true", R"(has no option "one_way"; it belongs to the method "backproject")"},
      {focus + "far_field = true", R"(has no option "far_field"; it takes wavelength, )"}};
  for (const auto& [toml, words] : cases)
    EXPECT_TRUE(fails_with(words, [&, &given = toml] { lower(given, {{4, 8}, kFloat32}, arrays); })) << toml;
}

TEST(NumbersInFiles, StandWhereverAnOptionTakesANumber) {
  class Scalars final : public ArrayLoader {
    std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& /*folder*/) override {
      const auto value = std::make_shared<double>(std::stod(address.substr(address.find('/') + 1)));
      return std::make_unique<MemorySource>(ArraySpec{{1, 1}, kFloat64}, value.get(), MemoryKind::pageable, value);
    }
  } scalars;
  const auto result_of = [&](const std::string& toml) { return lower(toml, {{4, 8}, kFloat32}, scalars).result(); };
  const Lowering::Output stack = result_of(
      "[[stage]]\ntype = 'focus'\nmethod = 'angular-spectrum'\nwavelength = 'f:/5e-7'\nspacing = ['f:/2e-6', 1e-6]\n"
      "distance = { from = 0, to = 'f:/1e-5', count = 'f:/2' }");
  EXPECT_EQ(stack.axes[0].coordinates, (std::vector{0.0, 1e-5}));
  EXPECT_EQ(stack.axes[1].coordinates[1], 2e-6);
  const std::string grow = "[[stage]]\ntype = 'convolve'\nshape = 'full'\nkernel = { box = [1, 'f:/3'] }\n";
  EXPECT_EQ(result_of("[[stage]]\ntype = 'repeat'\ncount = 'f:/2'\n" + in_body(grow)).spec.shape, (Shape{4, 12}));
  EXPECT_TRUE(fails_with("p.toml:3: radius must be a positive number, not -1",
                         [&] { result_of("[[stage]]\ntype = 'demodulate'\nradius = 'f:/-1'"); }));
}

TEST(GraphDocuments, ReadBackAsTheyWereWritten) {
  const std::string toml = "[inputs]\ndark = 'a.h5:/dark'\n" +
                           repeat_table(2, repeat_table(3, map_stage_table("x - dark")) + kMeanOfFrames, "name = 'u'");
  // Defaults are added after the keys that were given, and the parser sorts them in.
  const std::string with_all_keys = format_document(with_defaults(parse_document(toml, {})));
  const std::string written = format_document(parse_document(with_all_keys, {}));
  EXPECT_TRUE(std::ranges::is_permutation(written, with_all_keys));
  EXPECT_TRUE(mentions(written, "[inputs]\ndark = \"a.h5:/dark\"\n"));
  EXPECT_TRUE(mentions(written, "[[stage.body.body]]\ntype = \"map\"\n"));
  EXPECT_EQ(format_document(parse_document(written, {})), written);
}

}  // namespace
}  // namespace refocal::test
