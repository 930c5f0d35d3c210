#include <numbers>

#include "stages/focus/angular_spectrum/counters.hpp"
#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

using reference::AngularSpectrum;

class Focus : public StageTest {
 protected:
  void expect_definition(const ArraySpec& spec, const AngularSpectrum& options, const EngineSettings& settings = {}) {
    const Array input = Array::random(spec, random_);
    EXPECT_TRUE(matches(run(focus_table(options), input, settings), reference::focus(input, options)))
        << focus_table(options);
  }
};

TEST_P(Focus, MatchesTheDefinitionForEveryTypeAndPadding) {
  for (const DType dtype : kWorkingTypes) {
    for (const char* pad : {"none", "zero", "replicate"}) {
      expect_definition({{2, 6, 10}, dtype}, {5e-7, 1e-6, 2e-6, {2e-5}, false, pad, 1.33});
      expect_definition({{13, 11}, dtype}, {5e-7, 2e-6, 1e-6, {-1e-5, 0, 3e-5}, true, pad});
    }
  }
}

TEST_P(Focus, TakesFramesOfOneRowOrColumnAndStacksOfOne) {
  for (const Shape& shape : {Shape{1, 9}, Shape{9, 1}, Shape{2, 1, 1}}) {
    for (const char* pad : {"none", "zero"})
      expect_definition({shape, kFloat32}, {5e-7, 1e-6, 1e-6, {1e-5}, true, pad});
  }
}

TEST_P(Focus, BringsACentredLensToTheCentreOfAnOddFrame) {
  constexpr double kWavelength = 5e-7;
  constexpr double kSpacing = 2e-6;
  constexpr double kFocalLength = 6e-4;
  Array lens{{{51, 51}, kComplex64}};
  for_each_position({{-25, 51}, {-25, 51}}, [&](const Shape& at) {
    const double path = std::hypot(kSpacing * std::hypot(at[0], at[1]), kFocalLength);
    lens.values.push_back(std::polar(1.0, -2 * std::numbers::pi * path / kWavelength));
  });
  const Array focused = run(focus_table({kWavelength, kSpacing, kSpacing, {kFocalLength}, false, "zero"}), lens);
  const auto peak = std::ranges::max_element(focused.values, {}, [](Number value) { return std::abs(value); });
  EXPECT_EQ(position_of(peak - focused.values.begin(), {51, 51}), (Shape{25, 25}));
  // By Fresnel's integral: the area over wavelength times distance.
  EXPECT_NEAR(std::abs(*peak), std::pow(51 * kSpacing, 2) / (kWavelength * kFocalLength), 1);
}

TEST_P(Focus, DropsEvanescentWavesInBothDirections) {
  expect_definition({{16, 16}, kComplex64}, {1e-6, 0.25e-6, 0.25e-6, {-1e-4, 1e-4}, true});
}

TEST_P(Focus, KeepsThePhaseOfLightOverATenthOfAMetre) {
  expect_definition({{32, 32}, kComplex64}, {5e-7, 5e-7, 5e-7, {0.1}});
}

TEST_P(Focus, TransformsForwardsOnceForAStackThatTakesSeveralChunks) {
  std::vector<double> distances(30);
  for (double& distance : distances) distance = 1e-5 * random_.normal();
  expect_definition({{2, 16, 16}, kComplex64}, {5e-7, 1e-6, 1e-6, distances, true},
                    {.streams = 2, .chunk_bytes = 2 * kKiB});
  EXPECT_EQ(plan_.chunks(), 8);
  EXPECT_TRUE(plan_.passes.at(0).invariant_nodes.at(0));
}

TEST_P(Focus, TakesThreePassesForAFrameLargerThanTheDevice) {
  expect_definition({{60, 70}, kComplex64}, {5e-7, 1e-6, 1e-6, {1e-5, 2e-5}, true, "replicate"},
                    {.device_memory = 96 * kKiB});
  EXPECT_EQ(plan_.passes.size(), 3U);
}

TEST_P(Focus, ReportsANonFiniteSampleAndSparesOtherFrames) {
  const AngularSpectrum options{5e-7, 1e-6, 1e-6, {1e-5}};
  Array input = Array::random({{3, 8, 8}, kFloat32}, random_);
  run(focus_table(options), input);
  EXPECT_FALSE(report_.diagnostics.has(kSpreadNonFinite));
  input.at({1, 2, 3}) = std::nan("");
  EXPECT_TRUE(matches(run(focus_table(options), input), reference::focus(input, options)));
  EXPECT_TRUE(report_.diagnostics.has(kSpreadNonFinite));
}

TEST_P(Focus, FiltersTheColumnsOfLargeFramesInOneStep) {
  // A stack of one distance takes the separate steps, which the tests above hold to the definition.
  const auto expect_as_a_stack = [&](const Array& input, const char* pad, const EngineSettings& settings) {
    Array expected = run(focus_table({5e-7, 1e-6, 2e-6, {1e-4}, true, pad}), input);
    expected.spec.shape = input.spec.shape;
    EXPECT_TRUE(matches(run(focus_table({5e-7, 1e-6, 2e-6, {1e-4}, false, pad}), input, settings), expected));
    EXPECT_TRUE(std::ranges::any_of(plan_.graph.nodes, [](const Node& node) {
      return node.step->signature().name.ends_with("multiply, inverse FFT");
    }));
  };
  expect_as_a_stack(Array::random({{128, 525}, kFloat32}, random_), "replicate", {});
  expect_as_a_stack(Array::random({{4096, 70}, kComplex64}, random_), "none", {.device_memory = kMiB});
  EXPECT_FALSE(report_.diagnostics.has(kSpreadNonFinite));
  Array frames = Array::random({{2, 1024, 270}, kComplex64}, random_);
  frames.at({1, 2, 3}) = std::nan("");
  expect_as_a_stack(frames, "none", {});
  EXPECT_TRUE(report_.diagnostics.has(kSpreadNonFinite));
  const AsOnAnOlderGpu older;
  expect_as_a_stack(Array::random({{2048, 131}, kComplex64}, random_), "none", {});
}

TEST_P(Focus, GivesAnEmptyResultForEmptyInput) {
  for (const Shape& shape : {Shape{0, 4, 4}, Shape{4, 0}}) {
    EXPECT_EQ(run(focus_table({5e-7, 1e-6, 1e-6, {1e-5}, false, "zero"}), {{shape, kFloat32}}).spec,
              (ArraySpec{shape, kComplex64}));
  }
}

TEST_P(Focus, BandLimitDropsJustTheWavesThatMoveHalfAFrame) {
  // Over 100 um, a wave of bin b moves by 100 tan(asin(b / 64)) um: 15.8 for 10, and 17.4 for 11.
  const auto wave = [](double bin, const Shape& at) {
    return std::polar(1.0, 2 * std::numbers::pi * bin * static_cast<double>(at[1]) / 32);
  };
  Array kept{{{4, 32}, kComplex128}};
  Array both = kept;
  for_each_position(whole(kept.spec.shape), [&](const Shape& at) {
    kept.values.push_back(wave(-10, at));
    both.values.push_back(wave(-10, at) + wave(11, at));
  });
  const AngularSpectrum options{5e-7, 1e-6, 1e-6, {-1e-4}};
  EXPECT_TRUE(matches(run(focus_table(options) + "band_limit = true", both), reference::focus(kept, options)));
}

/// Frames of a small bright spot, each as far out of focus as it is told.
class Autofocus : public StageTest {
 protected:
  static Array blurred(const std::vector<double>& distances, double centre = 16) {
    Array disc{{{32, 40}, kComplex64}};
    for_each_position(whole(disc.spec.shape), [&](const Shape& at) {
      disc.values.emplace_back(std::exp(
          -std::pow(std::hypot(static_cast<double>(at[0]) - 15, static_cast<double>(at[1]) - centre) / 1.5, 2)));
    });
    return reference::focus(disc, {5e-7, 1e-6, 1e-6, distances, true});
  }

  /// A reading of the last run, with its frames' values one after the other.
  [[nodiscard]] const Reading& reading(const std::string& name) const {
    return readings_.at(std::ranges::find(readings_, name, &Reading::name) - readings_.begin());
  }

  /// By the metrics' definitions, for one frame.
  static double score_of(const Array& field, const std::string& metric) {
    const Index height = field.spec.shape[0];
    const Index width = field.spec.shape[1];
    const auto slope = [&](Index i, Index place, Index size, Index stride) {
      const Index before = std::min<Index>(place, 1);
      const Index after = std::min<Index>(size - 1 - place, 1);
      return (std::abs(field.values[i + after * stride]) - std::abs(field.values[i - before * stride])) /
             static_cast<double>(before + after);
    };
    double mean = 0;
    double mean_square = 0;
    for (Index i = 0; i < height * width; ++i) {
      const double value = metric == "tamura"
                               ? std::abs(field.values[i])
                               : std::hypot(slope(i, i / width, height, width), slope(i, i % width, width, 1));
      mean += value / static_cast<double>(height * width);
      mean_square += value * value / static_cast<double>(height * width);
    }
    return metric == "gradient" ? mean_square : std::sqrt(std::sqrt(mean_square - mean * mean) / mean);
  }

  const std::string optics_ =
      "[[stage]]\ntype = 'focus'\nmethod = 'angular-spectrum'\nwavelength = 5e-7\nspacing = 1e-6\n";
  const std::string table_ = optics_ + "distance = 'auto'\n";
};

TEST_P(Autofocus, FindsEachFramesOwnDistance) {
  const std::vector<double> distances{1.37e-5, -2.21e-5, 3e-7};
  const Array sharp = blurred({0, 0, 0});
  for (const char* keys : {"", "pad = 'none'", "metric = 'tamura'\npad = 'none'",
                           "metric = 'gradient'\npad = 'zero'\n[engine]\nprecision = 'double'"}) {
    const Array result =
        run(table_ + "search = [4e-5, -4e-5]\n" + keys, blurred(distances), {.chunk_bytes = 20 * kKiB});
    for (std::size_t frame = 0; frame < 3; ++frame)
      EXPECT_NEAR(readings_.at(0).values.at(frame), -distances[frame], 3e-8) << keys;
    EXPECT_LE(relative_error(result, sharp), 3e-3) << keys;
    EXPECT_EQ(report_.diagnostics.count(kFocusAtLimit), 0);
  }
}

TEST_P(Autofocus, ScoresOnlyItsRegionAndTellsOfALimit) {
  Array two = blurred({1e-5}, 9);
  const Array other = blurred({-1e-5}, 30);
  for (std::size_t i = 0; i < two.values.size(); ++i) two.values[i] += other.values[i];
  for (const auto& [roi, distance] : {std::pair{"[0, 19]", -1e-5}, std::pair{"[20, 39]", 1e-5}}) {
    run(text("{}search = [-2e-5, 2e-5]\npad = 'zero'\nroi = [[5, 25], {}]", table_, roi), two);
    EXPECT_NEAR(readings_.at(0).values.at(0), distance, 1e-7);
  }
  run(table_ + "search = [-2e-5, 1e-5]\ngoal = 'min'", blurred({0}));
  EXPECT_EQ(readings_.at(0).values.at(0), -2e-5);
  EXPECT_EQ(report_.diagnostics.count(kFocusAtLimit), 1);
}

TEST_P(Autofocus, GivesNoDistanceForAFrameWithANaN) {
  Array frames = blurred({0, 0});
  frames.at({0, 3, 3}) = std::nan("");
  run(table_ + "search = [-1e-5, 1e-5]", frames);
  EXPECT_TRUE(std::isnan(readings_.at(0).values.at(0)) && report_.diagnostics.has(kSpreadNonFinite));
  EXPECT_NEAR(readings_.at(0).values.at(1), 0, 3e-8);
}

TEST_P(Autofocus, ReadsOutTheScoresOfItsScanByTheMetricThatSuitsItsGoal) {
  Array frame = blurred({3e-5});
  frame.spec.shape = {32, 40};
  for (Number& value : frame.values) value = Number(0.6, 0.8) - value;
  // Both axes are near at one end of this search, and far at the other.
  for (const auto& [keys, metric] :
       {std::pair{"", "edges"}, std::pair{"goal = 'min'\nmetric = 'auto'", "gradient"},
        std::pair{"goal = 'min'\nmetric = 'edges'", "edges"}, std::pair{"metric = 'tamura'", "tamura"}}) {
    const Array focused = run(table_ + "search = [-1e-5, -3e-4]\n" + keys, frame);
    const std::vector<double> scores = reading("scores").values;
    const std::vector<double> distances = reading("score_distances").values;
    ASSERT_EQ(reading("scores").shape, Shape{20});
    EXPECT_TRUE(distances.front() == -1e-5 && distances.back() == -3e-4);
    const auto field_at = [&](double distance) { return run(text("{}distance = {}", optics_, distance), frame); };
    EXPECT_LE(relative_error(focused, field_at(reading("distance").values.at(0))), 1e-4) << keys;
    for (std::size_t i = 0; i < scores.size(); ++i)
      EXPECT_NEAR(scores[i] / score_of(field_at(distances.at(i)), metric), 1, 2e-3) << keys << " at " << distances[i];
  }
}

TEST_P(Autofocus, FindsTheSameInFreeSpaceWithoutAWholeFrame) {
  // A converging wave on a background, whose axes become far in the course of the search.
  Array frames{{{2, 8, 12}, kComplex128}};
  for_each_position({{0, 2}, {-4, 8}, {-6, 12}}, [&](const Shape& at) {
    const auto frame = static_cast<double>(at[0]);
    frames.values.push_back(0.1 * frame +
                            std::exp(Number(-0.05, -0.1 - 0.05 * frame) * std::pow(std::hypot(at[1], at[2]), 2)));
  });
  const std::string toml = table_ + "search = [0, 1.5e-4]\nmetric = 'gradient'";
  const Array ample = run(toml, frames);
  const std::vector<Reading> found = readings_;
  const Index least = min_memory(lower(toml, frames.spec, arrays_).graph).device;
  EXPECT_TRUE(matches(run(toml, frames, {.device_memory = least}), ample));
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (std::size_t j = 0; j < found[i].values.size(); ++j)
      EXPECT_NEAR(readings_.at(i).values.at(j), found[i].values[j], 1e-9 * found[i].values[j]) << found[i].name;
  }
  const Graph large = lower(table_ + "search = [1e-2, 1.01e-2]", {{4096, 4096}, kComplex64}, arrays_).graph;
  EXPECT_TRUE(engine().plan(large, {.device_memory = 64 * kMiB}).rewrites.is_unfolded);
}

TEST_P(Autofocus, FindsANarrowPeakInAVeryWideSearch) {
  run(table_ + "search = [0.3, -0.7]", blurred({2.21e-5}));
  EXPECT_NEAR(reading("distance").values.at(0), -2.21e-5, 3e-8);
  EXPECT_LT(reading("scores").shape.at(1), 200);
}

REFOCAL_ON_EACH_BACKEND(Focus);
REFOCAL_ON_EACH_BACKEND(Autofocus);

const std::string kFocus = "[[stage]]\ntype = 'focus'\nmethod = 'angular-spectrum'\n";
const std::string kOptics = "wavelength = 5e-7\nspacing = 1e-6\n";

TEST(FocusOptions, TakeDistancesInEveryForm) {
  NamedArrays arrays;
  const auto shape = [&](const std::string& distance) {
    return lower(text("{}{}distance = {}", kFocus, kOptics, distance), {{2, 8, 8}, kFloat32}, arrays)
        .result()
        .spec.shape;
  };
  EXPECT_EQ(shape("1"), (Shape{2, 8, 8}));
  EXPECT_EQ(shape("[1]"), (Shape{2, 1, 8, 8}));
  EXPECT_EQ(shape("[[1], [2], [3]]"), (Shape{2, 3, 8, 8}));
  EXPECT_EQ(shape("[[1, 2, 3]]"), (Shape{2, 3, 8, 8}));
  EXPECT_EQ(shape("{ from = 0, to = 1, count = 11 }"), (Shape{2, 11, 8, 8}));
}

TEST(FocusOptions, RefuseOnlyOpticsInWhichNothingPropagates) {
  NamedArrays arrays;
  const auto lower_for = [&](const Shape& frame, const std::string& keys) {
    return lower(text("{}distance = 1e-5\n{}", kFocus, keys), {frame, kFloat32}, arrays);
  };
  for (const Shape& frame : {Shape{64, 64}, Shape{1, 64}, Shape{2, 1}}) {
    for (const char* pad : {"auto", "none", "zero"}) {
      EXPECT_TRUE(fails_with("nothing but the mean can propagate",
                             [&] { lower_for(frame, text("wavelength = 0.63\nspacing = 3e-6\npad = '{}'", pad)); }));
    }
  }
  for (const Shape& frame : {Shape{1, 64}, Shape{64, 1}, Shape{1, 1}, Shape{2, 3}, Shape{0, 5}})
    EXPECT_EQ(lower_for(frame, "wavelength = 1e-6\nspacing = 2.5e-7").result().spec.shape, frame);
}

TEST(FocusOptions, WarnOfASearchThatSeemsNotToBeInMetres) {
  NamedArrays arrays;
  const auto warnings = [&](const char* search) {
    return lower(text("{}{}distance = 'auto'\nsearch = {}", kFocus, kOptics, search), {{512, 512}, kFloat32}, arrays)
        .warnings.size();
  };
  EXPECT_EQ(warnings("[-20, -5]"), 1U);
  EXPECT_EQ(warnings("[-0.02, -0.005]"), 0U);
}

TEST(FocusOptions, AreRefusedWithTheCause) {
  NamedArrays arrays;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"wavelength = -5e-7\nspacing = 1\ndistance = 1", "p.toml:4: wavelength must be a positive number, not -5e-07"},
      {"wavelength = 1\nspacing = [1, 0]\ndistance = 1", "spacing must be a positive number, not 0"},
      {"wavelength = 1\nspacing = [1, 1, 1]\ndistance = 1", "one for each of 2 axes"},
      {kOptics, "focus needs distance"},
      {kOptics + "distance = [[1, 2], [3, 4]]", "a number or a vector, not 2 x 2"},
      {kOptics + "distance = 'auto'", "needs search"},
      {kOptics + "distance = 'auto'\nsearch = [0, 1]\nroi = [[0, 8], [0, 7]]",
       "from 0 to 8, on an axis that has the indices 0 to 7"},
      {kOptics + "distance = 1e308", "too many wavelengths"},
      {kOptics + "distance = { from = 0, to = 1 }", "a range needs count"}};
  for (const auto& [options, words] : cases) {
    EXPECT_TRUE(fails_with(words, [&] { lower(kFocus + options, {{8, 8}, kFloat32}, arrays); }));
  }
  EXPECT_TRUE(
      fails_with("at least 2 axes", [&] { lower(kFocus + kOptics + "distance = 1", {{8}, kFloat32}, arrays); }));
}

}  // namespace
}  // namespace refocal::test
