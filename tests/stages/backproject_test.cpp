#include <numeric>

#include "tests/stages/backproject_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

class Backproject : public BackprojectTest {};

TEST_P(Backproject, MatchesTheSumForPointSourcesInEveryType) {
  for (int i = 0; i < 6; ++i) {
    options_.shots.push_back({near({}, 1e-3),
                              near({}, 1e-3),
                              2e-7 * random_.normal(),
                              1e-4 * random_.normal(),
                              {random_.normal(), random_.normal()}});
  }
  const std::string toml = table({2, 3}, true) + grid({-1e-3, 5e-4}, {-2e-3, 0, 3e-4}, evenly(0, 1.1e-3, 7));
  for (const DType dtype : kWorkingTypes) expect_sum(toml, {{2, 3, 48}, dtype}, {2, 3, 7});
}

TEST_P(Backproject, MatchesItForPlaneWavesWithinAnApertureInBatchesOfAnySize) {
  options_.plane_waves = true;
  options_.f_number = 0.5;
  options_.recording.start = 0;
  for (const double x : {-1e-3, 0.0, 1e-3}) options_.shots.push_back({{x, 0, 0}, {0.6, 0, 0.8}});
  // Many of these points lie on an aperture's very edge, and some on a receiver.
  const std::string toml = table({3}, true) + grid({0}, evenly(-2e-3, 1e-3, 5), evenly(0, 1e-3, 4));
  for (const Index frames : {2, 5, 9}) expect_sum(toml, {{frames, 3, 48}, kFloat32}, {frames, 5, 4});
}

TEST_P(Backproject, MatchesItWithHardEdgesAndOnBandPassAndIqSamples) {
  for (const double x : {-1e-3, 4e-4}) options_.shots.push_back({{x, 0, 0}, {x, 0, 0}});
  const std::string points = grid({0}, {-1e-3, 0}, evenly(0, 3e-4, 20));
  for (const reference::Recording& recording : {reference::Recording{1e7}, {1e7, -1e-6, 0, {{6e6, 9e6, 0}}}}) {
    options_.recording = recording;
    expect_sum(table({2}, false) + points, {{2, 47}, kFloat32}, {2, 20});
  }
  for (const reference::Recording& recording : {reference::Recording{1e7}, {1e7, 1e-6, 2e7, {{1.9e7, 1.95e7, 1e5}}}}) {
    options_.recording = recording;
    expect_sum(table({2}, false) + points, {{2, 47}, kComplex64}, {2, 20});
  }
}

TEST_P(Backproject, IsNotMovedByAnOffsetUnlessToldToKeepIt) {
  for (const double x : {-1e-3, 4e-4}) options_.shots.push_back({{x, 0, 0}, {x, 0, 0}, 0, 0, {0.6, 0.8}});
  const std::string points = grid({0}, {-1e-3, 0}, evenly(0, 3e-4, 20));
  for (const reference::Recording& recording : {options_.recording, reference::Recording{1e7}}) {
    options_.recording = recording;
    const auto [raised, plain] = reference::with_and_without_offsets({{2, 47}, kFloat32}, random_);
    EXPECT_LE(relative_error(run(table({2}, false) + points, raised), run(table({2}, false) + points, plain)), 1e-5);
  }
  options_.recording.demean = false;
  expect_sum(table({2}, false) + points + "demean = false", {{2, 47}, kFloat32}, {2, 20});
}

/// With one element at the origin, a depth of 0.5 m for each sample, and a batch of traces.
std::string along_a_trace(Index samples) {
  return text("{}sample_rate = 1\nspeed = 1\nrx = [0, 0, 0]\nz = {{ from = 0, to = {}, count = {} }}\n", kBackproject,
              static_cast<double>(samples - 1) / 2, samples);
}

TEST_P(Backproject, TakesNoBangForAnOffset) {
  for (const Index samples : {100, 1001, 140000}) {
    const Array input = reference::bangs(samples);
    const Array result = run(along_a_trace(samples), input);
    const Array kept = run(along_a_trace(samples) + "demean = false", input);
    double worst = 0;
    for (std::size_t i = 0; i < kept.values.size(); ++i)
      worst = std::max(worst, std::abs(result.values[i] - kept.values[i]));
    EXPECT_LE(worst, 0.01) << samples;
  }
}

TEST_P(Backproject, LeavesNoOffsetInCoarseStepsOrUnderASteadyTone) {
  constexpr Index kTraces = 64;
  constexpr Index kSamples = 1000;
  // The median would leave 0.3 of the first, and up to 0.7 of the second.
  for (const bool is_tone : {false, true}) {
    Array input{{{kTraces, kSamples}, kFloat32}};
    for (Index i = 0; i < input.spec.elements(); ++i) {
      const double tone = i % 4 < 2 ? 1 : -1;
      input.values.emplace_back(is_tone ? 0.25 + 0.75 * tone : std::round(0.3 + 0.4 * random_.normal()));
    }
    const Array result = run(along_a_trace(kSamples), input);
    const Number sum = std::reduce(result.values.begin(), result.values.end());
    EXPECT_LE(std::abs(sum.real()) / (kTraces * kSamples), 0.005) << is_tone;
  }
}

TEST_P(Backproject, TakesAnOffsetOffAnalyticTracesButNoSignalOffIqSamples) {
  Array level{{{2, 200}, kComplex64}};
  level.values.assign(400, {2048, -3});
  for (const auto& [keys, expected] : std::vector<std::pair<std::string, double>>{
           {"", 0}, {"band = [0, 0.4]", 0}, {"carrier = 2.3", 2048}, {"band = [1.7, 2.3]", 2048}}) {
    EXPECT_NEAR(std::abs(run(along_a_trace(200) + keys, level).at({1, 100})), expected, 2e-3 * expected) << keys;
  }
}

TEST_P(Backproject, IsRightBesideAndOnAnElement) {
  const auto expect_each_point = [&](const std::string& places, bool own_source, const Shape& shape) {
    for (const Index frames : {1, 3, 8}) {
      const Array input = Array::random({{frames, 2, 48}, options_.frequencies ? kComplex64 : kFloat32}, random_);
      Shape stack = shape;
      stack.insert(stack.begin(), frames);
      const std::vector<Number> expected = reference::focus(input, options_);
      const Array result = run(table({2}, own_source) + places, input);
      ASSERT_EQ(result.spec.shape, stack);
      const double largest = std::abs(std::ranges::max(expected, {}, [](Number value) { return std::abs(value); }));
      for (std::size_t i = 0; i < expected.size(); ++i)
        EXPECT_LE(std::abs(result.values[i] - expected[i]), 3e-3 * largest) << places << i;
    }
  };
  options_.recording.start = -2e-6;
  const Position first{3e-4, 0, 0};
  const Position second{-7e-4, 0, 0};
  // The far points make the tile hundreds of wavelengths wide.
  const std::vector<double> x{second[0], second[0] + 1e-7, first[0] - 2e-6, first[0], 0.031, 0.047, 0.052, 0.06, 0.07};
  const std::vector<double> z{0, 1e-7, 3e-6, 0.043, 0.051, 0.06};
  for (const bool by_frequency : {false, true}) {
    if (by_frequency) options_.frequencies = {{3e6, 4e6}};
    options_.shots = {{first, first}, {second, second}};
    options_.plane_waves = false;
    expect_each_point(grid({0}, x, z), false, {9, 6});
    options_.shots = {{first, second}, {{0, 0, -2e-4}, first}};
    expect_each_point("points = " + arrays_.add(positions_array(options_.points, {54})), true, {54});
    options_.plane_waves = true;
    options_.shots = {{first, {0, 0, 1}}, {second, {0.6, 0, 0.8}}};
    expect_each_point(grid({0}, x, z), true, {9, 6});
  }
}

TEST_P(Backproject, KeepsAnAperturesEdgeBesideItsElement) {
  options_.recording.start = -2e-6;
  options_.f_number = 0.5;
  options_.shots.push_back({});
  std::vector<double> side = evenly(0, 1.1e-5, 12);
  side.resize(30, 0.0437);
  expect_sum(table({1}, false) + grid({0}, side, side), {{1, 48}, kFloat32}, {30, 30});
}

TEST_P(Backproject, LimitsBothLegsOfAMatrixCaptureUnlessTold) {
  options_.f_number = 1;
  const std::vector<double> elements = evenly(-9e-4, 9.1e-4, 3);
  // The sources were stored in single precision.
  for (const double tx : elements) {
    for (const double rx : elements) options_.shots.push_back({{rx, 0, 0}, {static_cast<float>(tx), 0, 0}});
  }
  const std::string points = grid({0}, evenly(-2e-3, 1.03e-4, 40), evenly(1e-3, 2.07e-4, 18));
  for (const auto& [key, f_number] : std::vector<std::pair<std::string, double>>{
           {"", 1}, {"tx_f_number = 'auto'", 1}, {"tx_f_number = 0", 0}, {"tx_f_number = 2", 2}}) {
    options_.tx_f_number = f_number;
    expect_sum(text("{}{}{}", table({3, 3}, true), points, key), {{3, 3, 48}, kFloat32}, {40, 18});
  }
  options_.f_number = 0;
  expect_sum(table({3, 3}, true) + points + "tx_f_number = 2", {{9, 3, 3, 48}, kFloat32}, {9, 40, 18});

  options_.f_number = 1;
  options_.tx_f_number = 0;
  for (reference::Shot& shot : options_.shots) shot.tx[2] = shot.tx[0] < 0 ? 0 : -1e-5;
  expect_sum(table({3, 3}, true) + points, {{3, 3, 48}, kFloat32}, {40, 18});
}

TEST_P(Backproject, LimitsBothLegsOfAnyPartOfAMatrix) {
  options_.f_number = options_.tx_f_number = 1;
  const std::string points = grid({0}, evenly(-2e-3, 2.03e-4, 20), evenly(1e-3, 4.07e-4, 9));
  using Part = bool (*)(int, int);
  for (const Part has :
       std::initializer_list<Part>{[](int tx, int rx) { return tx < rx; }, [](int tx, int rx) { return tx > rx + 1; },
                                   [](int /*tx*/, int rx) { return rx % 3 == 0; }}) {
    options_.shots.clear();
    for (int tx = 0; tx < 6; ++tx) {
      for (int rx = 0; rx < 6; ++rx) {
        if (has(tx, rx)) options_.shots.push_back({{4.1e-4 * rx - 1e-3, 0, 0}, {4.1e-4 * tx - 1e-3, 0, 0}});
      }
    }
    const Index traces = std::ssize(options_.shots);
    expect_sum(table({traces}, true) + points, {{traces, 48}, kFloat32}, {20, 9});
  }
}

TEST_P(Backproject, MatchesItFromEndToEndOfRecordsThatAreUpsampledByAFraction) {
  options_.shots.push_back({});
  for (const Index samples : {65, 130, 333}) {
    const std::string points = grid({0}, {0}, evenly(1.501e-3, 7.5e-5 * static_cast<double>(samples - 1) / 100, 100));
    for (const reference::Recording& recording :
         {reference::Recording{1e7, 2e-6}, {1e7, 2e-6, 0, {{1e6, 4e6, 4e5}}}, {1e7, 2e-6, 0, {{2e6, 3e6, 0}}}}) {
      options_.recording = recording;
      expect_sum(table({1}, false) + points, {{1, samples}, kFloat32}, {100});
    }
  }
}

TEST_P(Backproject, MatchesItForManyFramesOfSeveralTiles) {
  for (int i = 0; i < 2; ++i) options_.shots.push_back({near({}, 1e-3), near({}, 1e-3)});
  const std::string echoes = table({2}, true) + grid({0}, evenly(-1e-3, 5e-5, 37), evenly(1e-3, 1e-4, 35));
  expect_sum(echoes, {{19, 2, 48}, kFloat32}, {19, 37, 35});
  fly_past(1e3, 2);
  const std::string pulses = table({2}, false) + grid(evenly(-3, 0.25, 37), evenly(2, 0.25, 34), {0});
  expect_sum(pulses, {{17, 2, 21}, kComplex64}, {17, 37, 34});
}

TEST_P(Backproject, KeepsThePhaseFromOrbitAndFromCloseByOnFineAndCoarseGrids) {
  for (const double range : {7e5, 3e3, 20.0}) {
    fly_past(range, 3);
    for (const double spacing : {0.25, 400.0}) {
      expect_sum(table({3}, false) + grid(evenly(-3, spacing, 37), evenly(2, spacing, 34), {0}), {{3, 21}, kComplex64},
                 {37, 34});
    }
  }
}

TEST_P(Backproject, TakesManyTracesAndFrequenciesThatFallOrAreOne) {
  fly_past(1e4, 300);
  const std::string points = grid({0}, evenly(0, 0.3, 5), {0});
  options_.frequencies = {{9.9e9, 9.3e9}};
  expect_sum(table({300}, false) + points, {{300, 8}, kComplex64}, {5});
  options_.frequencies = {{9e9, 9e9}};
  expect_sum(table({300}, false) + points, {{300, 1}, kComplex64}, {5});
}

TEST_P(Backproject, TakesAListOfPointsWithAnyAxes) {
  fly_past(1e3, 2);
  for (const Shape& shape : {Shape{}, Shape{1100}, Shape{2, 5, 2, 4}}) {
    options_.points.resize(element_count(shape));
    for (Position& point : options_.points) point = near({}, 2);
    expect_sum(table({2}, false) + "points = " + arrays_.add(positions_array(options_.points, shape)),
               {{2, 16}, kComplex64}, shape);
  }
}

TEST_P(Backproject, SumsTracesInSeveralBlocks) {
  // Each table has 2^21 samples, so a block holds eight.
  fly_past(1e4, 3);
  const std::string toml = table({3}, false) + grid({0}, {-1, 2}, {0});
  const Array input = Array::random({{5, 3, 70000}, kComplex64}, random_);
  EXPECT_LE(relative_error(run(toml, input), {{{5, 2}, kComplex64}, reference::focus(input, options_)}), 2e-3);
}

TEST_P(Backproject, BroadcastsGeometryHoweverItWasSaved) {
  const std::string common =
      kBackproject +
      "sample_rate = 1e7\nspeed = 1500\nz = [1e-3, 2e-3]\ntx_direction = [[[0, 0, 1]], [[0.6, 0, 0.8]]]\n";
  const Array input = Array::random({{3, 2, 4, 48}, kFloat32}, random_);
  options_ = {.recording = {1e7}, .plane_waves = true, .speed = 1500, .points = {{0, 0, 1e-3}, {0, 0, 2e-3}}};
  for (const Position& direction : {Position{0, 0, 1}, Position{0.6, 0, 0.8}}) {
    for (const double i : {1, 2, 3, 4}) options_.shots.push_back({{i * 1e-4, 0, 0}, direction, 0, 0, i});
  }
  const Array expected{{{3, 2}, kComplex64}, reference::focus(input, options_)};
  for (const char* rx : {"[[1e-4, 0, 0], [2e-4, 0, 0], [3e-4, 0, 0], [4e-4, 0, 0]]",
                         "[[1e-4, 2e-4, 3e-4, 4e-4], [0, 0, 0, 0], [0, 0, 0, 0]]"}) {
    for (const char* weights : {"[1, 2, 3, 4]", "[[1, 2, 3, 4]]", "[[1], [2], [3], [4]]"}) {
      const std::string toml = text("{}rx = {}\nweights = {}", common, rx, weights);
      EXPECT_LE(relative_error(run(toml, input), expected), 2e-3) << toml;
      const Lowering lowering = lower(toml, input.spec, arrays_);
      EXPECT_EQ(lowering.axis_roles.at(0).axes, (Shape{1, 2}));
      EXPECT_EQ(lowering.result().axes, (std::vector<Axis>{{}, {"z", "m", {1e-3, 2e-3}}}));
    }
  }
}

TEST_P(Backproject, ReportsANonFiniteSampleAndSparesOtherFrames) {
  fly_past(1e3, 2);
  Array input = Array::random({{9, 2, 16}, kComplex64}, random_);
  input.at({1, 0, 5}) = std::nan("");
  EXPECT_TRUE(is_finite(run(table({2}, false), input).at({0})));
  EXPECT_TRUE(report_.diagnostics.has(kSpreadNonFinite));
}

TEST_P(Backproject, LetsANonFiniteSampleSpoilJustWhatItsTraceReaches) {
  options_.f_number = 1;
  for (const double x : {-1e-3, 1e-3}) options_.shots.push_back({{x, 0, 0}, {x, 0, 0}});
  const std::string toml = table({2}, false) + grid({0}, evenly(-4e-3, 1.03e-4, 70), evenly(1e-4, 1.07e-4, 70));
  Array input = Array::random({{2, 48}, kFloat32}, random_);
  std::fill_n(input.values.begin(), 48, 0);
  const Array of_second = run(toml, input);
  input.at({1, 20}) = std::nan("");
  const Array spoiled = run(toml, input);
  const auto is_reached = [](Number value) { return value != Number{}; };
  const auto is_spoiled = [](Number value) { return !is_finite(value); };
  EXPECT_GT(std::ranges::count_if(of_second.values, is_reached), 0);
  EXPECT_TRUE(std::ranges::equal(of_second.values, spoiled.values, {}, is_reached, is_spoiled));
}

REFOCAL_ON_EACH_BACKEND(Backproject);

TEST(BackprojectOptions, AreRefusedWithBothValues) {
  const std::string time = "sample_rate = 1e7\nspeed = 1500\n";
  expect_refusals(
      "type = 'focus'\nmethod = 'backproject'\nrx = [[0, 0, 0], [1e-3, 0, 0]]", {{2, 1000}, kFloat32},
      {{"sample_rate = 1e7\nspeed = 0", "speed must be above 0, not 0"},
       {"speed = 1500", "needs sample_rate for time samples, or frequency"},
       {time + "frequency = [1e6, 2e6]", "give one kind"},
       {"speed = 1500\nfrequency = [1e6, 1e6]", "from 1e+06 to 1e+06 Hz, but a trace has 1000 samples"},
       {time + "weights = [1, 2, 3]", "rx is for 2 traces and weights is for 3 traces, but the input is 2 x 1000"},
       {time + "tx = [0, 0]", "tx must have an axis of 3 for x, y and z, but is 2"},
       {time + "tx_direction = [0, 0, 2]", "must have length 1, but [0, 0, 2] has 2"},
       {time + "tx = [0, 0, 0]\ntx_direction = [0, 0, 1]", "not both"},
       {time + "tx_f_number = -1", "positive, or 0 for no limit"},
       {time + "tx_direction = [0, 0, 1]\ntx_f_number = 1", "is for point sources"},
       {time + "tx = [0, 0, 0.02]\nz = 0.01\ntx_f_number = 1", "with tx_f_number = 1 and f_number = 0"},
       {time + "points = [0, 0, 0]\nx = 1", "not both"},
       {time + "band = [4e6, 6e6]", "hold 0 to 5e+06 Hz, or if undersampled 5e+06 to 1e+07 Hz"},
       {"speed = 1500\nfrequency = [1e6, 2e6]\nz = -0.01\nf_number = 1", "ahead of them along +z"},
       {time + "x = [-10, 10]\nz = [5, 40]", "no trace reaches the grid: its echoes would come at 0.0149"},
       {time + "points = [[0, 0, 5], [0, 0, 40]]", "millimetres"},
       {time + "z = [-0.01, -0.02]\nf_number = 1", "ahead of them along +z"},
       {"speed = 1e-300\nfrequency = [1e6, 2e6]", "too long to keep their phase"}});
}

TEST(BackprojectOptions, MayAllBeSpeltOutWithFrequencySamples) {
  NoArrays no_arrays;
  const std::string toml =
      kBackproject +
      "frequency = [1e6, 2e6]\nspeed = 1500\nrx = [0, 0, 0]\ntx_direction = [0, 0, 1]\nz = [0, 0.01]\n"
      "start_time = 0\ncarrier = 0\ndemean = true\nf_number = 0\ntx_f_number = 'auto'";
  EXPECT_EQ(lower(toml, {{100}, kComplex64}, no_arrays).result().spec.shape, Shape{2});
}

TEST(BackprojectOptions, WarnOfAVectorThatWouldSumFrames) {
  NoArrays no_arrays;
  const std::string toml =
      kBackproject + "sample_rate = 1e7\nspeed = 1500\nrx = [[0, 0, 0], [1e-3, 0, 0]]\nweights = [[1], [2]]";
  EXPECT_TRUE(
      mentions(join(lower(toml, {{2, 2, 100}, kFloat32}, no_arrays).warnings), "weights is 2 x 1, so a further axis"));
  EXPECT_EQ(lower(toml, {{3, 2, 100}, kFloat32}, no_arrays).result().spec.shape, Shape{3});
}

TEST(BackprojectOptions, WarnOfAGridThatIsMostlyOutOfReach) {
  NoArrays no_arrays;
  for (const char* samples : {"sample_rate = 1e7", "frequency = [1e6, 2e6]"}) {
    const auto warnings = [&](double depth) {
      const std::string toml = text("{}{}\nspeed = 1500\nrx = [0, 0, 0]\nz = {{ from = 0, to = {}, count = 41 }}",
                                    kBackproject, samples, depth);
      return join(lower(toml, {{1000}, kComplex64}, no_arrays).warnings);
    };
    EXPECT_EQ(warnings(0.07), "");
    EXPECT_TRUE(mentions(warnings(70), "millimetres"));
  }
}

}  // namespace
}  // namespace refocal::test
