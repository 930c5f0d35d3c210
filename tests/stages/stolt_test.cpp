#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

std::string stolt_table(const reference::Stolt& options) {
  return text("[[stage]]\ntype = 'focus'\nmethod = 'stolt'\n{}spacing = {}\nspeed = {}\nthickness = {}\nz = {}\n",
              recording_keys(options.recording), list_of(options.spacing), list_of(options.speeds),
              list_of(options.thicknesses), list_of(options.depths));
}

/// Noise fills every wavenumber, the steepest too. A sample is 0.075 mm deep.
class Stolt : public StageTest {
 protected:
  void expect_integral(const ArraySpec& spec, const std::string& more = "pad = 2") {
    const Array input = Array::random(spec, random_);
    const Array expected = reference::focus(input, options_);
    for (const Array& result : run_however_cut(stolt_table(options_) + more, input)) {
      EXPECT_EQ(result.spec, expected.spec);
      EXPECT_LE(relative_error(result, expected), 1e-2) << stolt_table(options_);
    }
  }

  reference::Stolt options_{{1e7, 1e-6, 0, {{1e6, 4e6, 4e5}}}, {1e-4}, {1500}, {}, evenly(5e-4, 1.5e-4, 24), {14}};
};

TEST_P(Stolt, MatchesTheIntegralForEveryType) {
  for (const DType dtype : kWorkingTypes) expect_integral({{2, 7, 45}, dtype});
}

TEST_P(Stolt, MatchesItOnAPlane) {
  options_.spacing = {2e-4, 1.2e-4};
  options_.padded = {6, 8};
  expect_integral({{4, 5, 40}, kFloat32}, "pad = 1.5");
}

TEST_P(Stolt, MatchesItThroughFasterAndSlowerLayers) {
  options_.thicknesses = {1.07e-3, 1.3e-3};
  for (const std::vector<double>& speeds : {std::vector<double>{1500, 2700, 6300}, {3000, 1500, 2000}}) {
    options_.speeds = speeds;
    expect_integral({{7, 48}, kFloat32});
  }
}

TEST_P(Stolt, MatchesItThroughManyThinLayers) {
  options_.thicknesses.assign(60, 4.1e-5);
  options_.speeds.clear();
  for (int layer = 0; layer <= 60; ++layer) options_.speeds.push_back(layer % 5 == 0 ? 1500 : 1900 - 9 * layer);
  options_.depths = evenly(1.5e-3, 1.5e-4, 12);
  expect_integral({{7, 48}, kFloat32});
}

TEST_P(Stolt, IsNotMovedByAnOffsetUnlessToldToKeepIt) {
  for (const reference::Recording& recording : {options_.recording, reference::Recording{1e7}}) {
    options_.recording = recording;
    const auto [raised, plain] = reference::with_and_without_offsets({{7, 45}, kFloat32}, random_);
    EXPECT_LE(relative_error(run(stolt_table(options_), raised), run(stolt_table(options_), plain)), 1e-5);
  }
  options_.recording.demean = false;
  expect_integral({{7, 45}, kFloat32}, "pad = 2\ndemean = false");
}

TEST_P(Stolt, TakesNoBangForAnOffsetAndNoOffsetFromAnalyticTraces) {
  const std::string toml =
      "[[stage]]\ntype = 'focus'\nmethod = 'stolt'\nsample_rate = 1e7\nspacing = 1e-3\nspeed = 1500\n";
  for (const Index samples : {400, 2100}) {
    Array input = reference::bangs(samples);
    EXPECT_LE(relative_error(run(toml, input), run(toml + "demean = false", input)), 1e-5);
    input.spec.dtype = kComplex64;
    const Array plain = run(toml, input);
    for (Number& sample : input.values) sample += Number(2048, -100);
    EXPECT_LE(relative_error(run(toml, input), plain), 1e-5);
  }
}

TEST_P(Stolt, LetsNoEchoWrapRoundByDefault) {
  struct Job {
    Shape shape;
    std::string keys;
    std::string wide;
  };
  const std::string line = "spacing = 1e-4\n";
  for (const auto& [shape, keys, wide] : std::vector<Job>{
           {{24, 128}, line + "speed = 1500", "64"},
           {{24, 128}, "spacing = 1e-3\nspeed = 1500", "64"},
           {{24, 64}, line + "speed = 1500\nstart_time = 1e-4", "64"},
           {{24, 128}, line + "speed = 1500\nstart_time = -1.2e-5", "64"},
           {{24, 128}, line + "speed = 1500\nz = { from = 9e-3, to = 6e-3, count = 31 }", "64"},
           {{24, 128}, line + "speed = [1500, 6000]\nthickness = 2e-3\nz = { from = 0, to = 0.03, count = 61 }", "64"},
           {{24, 128},
            line + "speed = [4000, 1500]\nthickness = 9e-3\nz = { from = 0.01, to = 0.015, count = 51 }",
            "64"},
           {{6, 10, 64}, "spacing = [3e-4, 1.5e-4]\nspeed = 1500", "20"}}) {
    const std::string toml =
        "[[stage]]\ntype = 'focus'\nmethod = 'stolt'\nsample_rate = 1e7\nband = [1e6, 4e6]\n" + keys;
    const Array input = Array::random({shape, kFloat32}, random_);
    EXPECT_LE(relative_error(run(toml, input), run(text("{}\npad = {}", toml, wide), input)), 1e-2) << keys;
  }
}

TEST_P(Stolt, MatchesWidePaddingOnASmallPlaneWithFarLess) {
  const std::string band = "band = [1e6, 4e6]\n";
  const std::string water = band + "speed = [1500, 6000]\nthickness = 1.5e-3\n";
  for (const std::string& keys :
       {std::string("speed = 6000"), band + "speed = 6000\nstart_time = -2e-6",
        band + "speed = 6000\nz = { from = 0.07, to = 0.01, count = 41 }",
        water + "z = { from = 0, to = 0.07, count = 401 }", water + "z = { from = 0.07, to = 0, count = 71 }"}) {
    const std::string toml =
        "[[stage]]\ntype = 'focus'\nmethod = 'stolt'\nsample_rate = 1e7\nspacing = [5e-4, 4e-4]\n" + keys;
    const Array input = Array::random({{5, 6, 256}, kFloat32}, random_);
    // The record reaches across 150 x 190 traces.
    for (const ArraySpec& array : lower(toml, input.spec, arrays_).graph.arrays)
      EXPECT_LE(array.shape[0] * array.shape[1], 100 * 100) << keys;
    EXPECT_LE(relative_error(run(toml, input), run(toml + "\npad = 40", input)), 1e-2) << keys;
  }
}

TEST_P(Stolt, MatchesWidePaddingUnderAFasterLayerWithFarLess) {
  const std::string toml =
      "[[stage]]\ntype = 'focus'\nmethod = 'stolt'\nsample_rate = 1e7\nstart_time = 1e-5\nband = [2e6, 3.5e6]\n"
      "spacing = [4e-4, 4e-4]\nspeed = [6000, 1500]\nthickness = 0.03\nz = { from = 0.031, to = 0.052, count = 41 }\n";
  const Array input = Array::random({{6, 6, 320}, kFloat32}, random_);
  // The record reaches across 310 traces.
  for (const ArraySpec& array : lower(toml, input.spec, arrays_).graph.arrays) EXPECT_LE(array.shape[0], 160);
  EXPECT_LE(relative_error(run(toml, input), run(toml + "pad = 60", input)), 1e-2);
}

TEST_P(Stolt, KeepsTheGrazingWavesOfAThinFasterLayer) {
  const std::string toml =
      "[[stage]]\ntype = 'focus'\nmethod = 'stolt'\nsample_rate = 1e7\nband = [1e6, 4e6]\nspacing = [5e-4, 4e-4]\n"
      "speed = [6000, 1500]\nthickness = 5e-3\nz = { from = 6e-3, to = 0.02, count = 101 }\n";
  const Array input = Array::random({{5, 6, 256}, kFloat32}, random_);
  EXPECT_LE(relative_error(run(toml, input), run(toml + "pad = 50", input)), 1e-2);
}

TEST_P(Stolt, GivesTheSameSweepsHoweverTheyAreCut) {
  const std::string toml =
      "[[stage]]\ntype = 'focus'\nmethod = 'stolt'\nsample_rate = 1e7\nband = [1e6, 4e6]\nspacing = [4e-4, 3e-4]\n"
      "z = { from = 0, to = 0.07, count = 71 }\n";
  for (const std::string medium : {"speed = 6000", "speed = [1500, 6000]\nthickness = 1.5e-3"}) {
    const std::vector<Array> results =
        run_however_cut(toml + medium, Array::random({{2, 3, 4, 256}, kFloat32}, random_));
    for (const Array& result : results) EXPECT_LE(relative_error(result, results[0]), 1e-5) << medium;
  }
}

TEST_P(Stolt, MatchesItWhenTheRecordStartsBelowAThickLayer) {
  options_.thicknesses = {0.03};
  options_.depths = evenly(0.0301, 1.5e-4, 20);
  for (const double upper : {1500.0, 1450.0, 2730.0, 5900.0}) {
    options_.speeds = {upper, 1500};
    options_.recording = {1e7, 0.06 / upper - 5e-7, 0, {{1e6, 4e6, 4e5}}};
    expect_integral({{7, 48}, kFloat32});
  }
}

TEST_P(Stolt, MatchesItWithHardEdgesAndOnBandPassAndIqSamples) {
  for (const reference::Recording& recording :
       {reference::Recording{1e7}, {1e7, -1e-6, 0, {{1e6, 3e6, 0}}}, {1e7, 1e-6, 0, {{6e6, 9e6, 4e5}}}}) {
    options_.recording = recording;
    expect_integral({{7, 48}, kFloat32});
  }
  for (const reference::Recording& recording :
       {reference::Recording{1e7}, {1e7, 3e-7, 2e7}, {1e7, 3e-7, 2e7, {{1.7e7, 2.2e7, 1e6}}}}) {
    options_.recording = recording;
    expect_integral({{7, 48}, kComplex64});
  }
}

TEST_P(Stolt, TakesCoarseFineDescendingAndSingleDepths) {
  for (const std::vector<double>& depths :
       {evenly(-1e-3, 9e-4, 7), evenly(2e-3, 1e-9, 9), evenly(4e-3, -1e-4, 30), evenly(3e-3, -2e-6, 30), {2e-3}}) {
    options_.depths = depths;
    expect_integral({{7, 48}, kFloat32});
  }
}

TEST_P(Stolt, KeepsAFlatEchosAmplitudeAndDepthByDefault) {
  Array echo{{{4, 200}, kFloat32}};
  for_each_position(whole(echo.spec.shape), [&](const Shape& at) {
    const auto lag = static_cast<double>(at[1] - 120);
    echo.values.emplace_back(3 * std::exp(-lag * lag / 50) * std::cos(1.5 * lag));
  });
  const std::string toml =
      "[[stage]]\ntype = 'focus'\nmethod = 'stolt'\nsample_rate = 1e7\nstart_time = 0.01\nspacing = 1e-3\nspeed = "
      "1500\npad = 1";
  EXPECT_LE(std::abs(run(toml, echo).at({2, 120}) - 3.0), 0.01);
  const std::vector<Axis> axes = lower(toml, echo.spec, arrays_).result().axes;
  EXPECT_EQ(axes[0], (Axis{"x", "m", {0, 1e-3, 2e-3, 3e-3}}));
  EXPECT_EQ(axes[1].name, "z");
  EXPECT_DOUBLE_EQ(axes[1].coordinates.at(120), 7.509);
}

TEST_P(Stolt, ReportsANonFiniteSampleAndTakesAnEmptyBatch) {
  Array input = Array::random({{2, 7, 48}, kFloat32}, random_);
  input.at({1, 3, 20}) = std::nan("");
  EXPECT_TRUE(is_finite(run(stolt_table(options_), input).at({0, 3, 10})));
  EXPECT_TRUE(report_.diagnostics.has(kSpreadNonFinite));
  EXPECT_EQ(run(stolt_table(options_), {{{0, 7, 48}, kFloat32}}).spec.shape, (Shape{0, 7, 24}));
}

REFOCAL_ON_EACH_BACKEND(Stolt);

TEST(StoltOptions, WarnOfMillimetresAndMicroseconds) {
  NoArrays no_arrays;
  const auto warnings = [&](const std::string& keys) {
    const std::string toml = "[[stage]]\ntype = 'focus'\nmethod = 'stolt'\nsample_rate = 1e7\n" + keys;
    return join(lower(toml, {{8, 1000}, kFloat32}, no_arrays).warnings);
  };
  EXPECT_EQ(warnings("spacing = 1e-3\nspeed = [1500, 2700]\nthickness = 0.02\nstart_time = 1e-5"), "");
  EXPECT_TRUE(mentions(warnings("spacing = 1e-3\nspeed = [1500, 2700]\nthickness = 20"), "within the first layer"));
  EXPECT_TRUE(mentions(warnings("spacing = 1\nspeed = 1500"), "3333 wavelengths apart"));
  EXPECT_TRUE(mentions(warnings("spacing = 1e-3\nspeed = 1500\nband = [1, 4]"), "it is in hertz"));
}

TEST(StoltOptions, PadLittleMoreThanEchoesMigrate) {
  NoArrays no_arrays;
  // The record is 75 mm deep, or 750 traces.
  const auto padded = [&](const std::string& keys) {
    const std::string toml = "[[stage]]\ntype = 'focus'\nmethod = 'stolt'\nsample_rate = 1e7\nspeed = 1500\n" + keys;
    Index widest = 0;
    for (const ArraySpec& array : lower(toml, {{4000, 1000}, kFloat32}, no_arrays).graph.arrays)
      widest = std::max(widest, array.shape.front());
    return static_cast<double>(widest - 4000);
  };
  EXPECT_NEAR(padded("spacing = 1e-4"), 900, 150);
  EXPECT_NEAR(padded("spacing = 1e-4\npad = 'auto'\nz = [0.072, 0.073]"), 360, 150);
  EXPECT_EQ(padded("spacing = 1e-4\npad = 2"), 4000);
}

TEST(StoltOptions, PadASmallPlaneAlongOneAxisAtATimeAndOnlyForTheDepthsAsked) {
  NoArrays no_arrays;
  // Echoes migrate across 800 traces, so padding both axes would make over 600 times the lines.
  const auto growth = [&](const std::string& keys) {
    const std::string toml =
        "[[stage]]\ntype = 'focus'\nmethod = 'stolt'\nsample_rate = 25e6\nband = [2e6, 8e6]\nspacing = [3e-4, 3e-4]\n" +
        keys;
    Index lines = 0;
    for (const ArraySpec& array : lower(toml, {{32, 32, 2048}, kFloat32}, no_arrays).graph.arrays)
      lines = std::max(lines, array.shape[0] * array.shape[1]);
    return lines / (Index{32} * 32);
  };
  EXPECT_LE(growth("speed = 5900"), 32);
  EXPECT_LE(growth("speed = [1480, 5900]\nthickness = 0.01\nz = { from = 0, to = 0.2, count = 1001 }"), 96);
  EXPECT_LE(growth("speed = [1480, 5900, 1480]\nthickness = [0.01, 0.02]"), 100);
  EXPECT_LE(growth("speed = 5900\nz = { from = 0, to = 0.02, count = 101 }"), 10);
}

TEST(StoltOptions, AreRefusedWithBothValues) {
  expect_refusals(
      "type = 'focus'\nmethod = 'stolt'\nsample_rate = 1e7\nspacing = 1e-3", {{8, 1000}, kFloat32},
      {{"speed = [1500, -1]\nthickness = 1", "speed must be above 0, not -1"},
       {"speed = [1500, 3000]", "speed has 2 entries and thickness 0"},
       {"speed = 1500\nband = [2e6, 7e6]",
        "band is 2e+06 to 7e+06 Hz, but real samples at sample_rate = 1e+07 hold 0 to 5e+06"},
       {"speed = 1500\nband = [4e6, 2e6]", "low below high"},
       {"speed = 1500\nband = [2e6, 4e6]\ntaper = 2e6", "from 0 to 1e+06"},
       {"speed = 1500\ntaper = 1", "taper needs band"},
       {"speed = 1500\ncarrier = 2e6", "is for complex I/Q samples, but the input is float32"},
       {"speed = 1500\nstart_time = 1", "wavenumbers for 1000 samples from start_time = 1,"},
       {"speed = 1500\nstart_time = -1\npad = 1", "from start_time = -1,"},
       {"speed = 1500\nstart_time = 1\nz = 750.01", "from start_time = 1,"},
       {"speed = 1500\nband = [2e6, 2.00000001e6]", "wavenumbers"},
       {"speed = { from = 1500, to = 2000, count = 5001 }\nthickness = { from = 1e-5, to = 1e-5, count = 5000 }",
        "at most 4096"},
       {"speed = [1500, 6000]\nthickness = 0.01\nstart_time = 1e-4", "needs z: through these layers"},
       {"speed = 1500\npad = 0.5", "a factor from 1"},
       {"speed = 1500\nz = [0.01, 0.02, 0.04]", "evenly spaced, but has 0.02 where 0.025"},
       {"speed = 1500\nz = { from = 10, to = 70, count = 61 }", "no trace reaches the grid: z goes from 10 to 70 m"},
       {"speed = 1500\nz = { from = 0, to = 70, count = 71 }", "millimetres"}});
  expect_refusals("type = 'focus'\nmethod = 'stolt'\nsample_rate = 1e7\nspeed = 1500", {{8, 1000}, kComplex64},
                  {{"spacing = [1, 1]", "needs at least 3 axes"},
                   {"spacing = 1e-9", "migrate across 7.5"},
                   {"spacing = 1\ncarrier = 2e7\nband = [-1e6, 1e6]", "hold 1.5e+07 to 2.5e+07"}});
}

}  // namespace
}  // namespace refocal::test
