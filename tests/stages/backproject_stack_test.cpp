// A GPU sums many frames with other kernels than it does a few: on tensor cores in half precision or in two halves, or
// by gathering where the pixels lie far apart.

#include <numbers>

#include "tests/stages/backproject_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

const std::string kInSingle = "[engine]\nprecision = 'single'\n";
/// The grids' steps, for tensor cores and for gathering.
constexpr std::array kSteps{4e-5, 9e-4};

class BackprojectStacks : public BackprojectTest {
 protected:
  /// Returns the pipeline for a line of elements that each hear their own echo.
  std::string line_scan(Index elements, double step, Index columns = 9, Index depths = 13) {
    options_.shots.clear();
    for (const double x : evenly(-1e-3, 2e-3 / static_cast<double>(elements), elements))
      options_.shots.push_back({{x, 0, 0}, {x, 0, 0}});
    return table({elements}, false) + grid({0}, evenly(-1e-3, step, columns), evenly(1.4e-3, step, depths));
  }

  static Array part(const Array& array, Index first, Index count) {
    return {{{count}, array.spec.dtype}, {array.values.begin() + first, array.values.begin() + first + count}};
  }

  void expect_each_frame(const std::string& toml, const Array& input) {
    const Array result = run(toml, input);
    const Array expected{result.spec, reference::focus(input, options_)};
    const Index pixels = std::ssize(options_.points);
    for (Index frame = 0; frame < input.spec.shape[0]; ++frame)
      EXPECT_LE(relative_error(part(result, frame * pixels, pixels), part(expected, frame * pixels, pixels)), 2e-3)
          << frame;
  }
};

TEST_P(BackprojectStacks, MatchTheSumForAnyNumberOfFrames) {
  options_.f_number = 0.6;
  for (const double step : kSteps) {
    const std::string toml = line_scan(3, step, 5, 7);
    for (const Index frames : {10, 33, 97}) expect_sum(toml, {{frames, 3, 48}, kFloat32}, {frames, 5, 7});
    expect_sum(toml + kInSingle, {{35, 3, 48}, kComplex64}, {35, 5, 7});
  }
}

TEST_P(BackprojectStacks, MatchItForMoreTracesThanABlockHolds) {
  expect_each_frame(line_scan(137, kSteps[0], 3, 5), Array::random({{10, 137, 48}, kFloat32}, random_));
}

TEST_P(BackprojectStacks, MatchItFromEndToEndOfAnyRecord) {
  options_.shots.push_back({});
  for (const Index samples : {3, 47, 130}) {
    const std::string points = grid({0}, {0}, evenly(1.5e-3, 7.5e-5 * static_cast<double>(samples - 1) / 59, 60));
    for (const reference::Recording& recording :
         {reference::Recording{1e7, 2e-6}, {1e7, 2e-6, 0, {{1e6, 4e6, 4e5}}}, {1e7, 2e-6, 0, {{6e6, 7e6, 0}}}}) {
      options_.recording = recording;
      SCOPED_TRACE(text("{} samples from {} Hz", samples, recording.band ? recording.band->front() : 0));
      expect_each_frame(table({1}, false) + points, Array::random({{10, 1, samples}, kFloat32}, random_));
    }
    options_.recording = {1e7, 2e-6, 2e7};
    expect_each_frame(table({1}, false) + points, Array::random({{10, 1, samples}, kComplex64}, random_));
  }
}

TEST_P(BackprojectStacks, MatchItForFrequencySamplesAcrossTheirPeriod) {
  fly_past(1e3, 3);
  for (const double step : {0.05, 1.0}) {
    const std::string toml = table({3}, false) + grid(evenly(-1, step, 9), evenly(-0.5, step, 14), {0});
    expect_sum(toml, {{12, 3, 21}, kComplex64}, {12, 9, 14});
  }
}

TEST_P(BackprojectStacks, KeepFramesOfAnyLoudness) {
  Array input = Array::random({{12, 3, 48}, kFloat32}, random_);
  for (Index i = 0; Number & value : input.values) value *= std::ldexp(1.0, static_cast<int>(i++ / 144 * 14 - 77));
  expect_each_frame(line_scan(3, kSteps[0]), input);
  Array full_scale{{{12, 3, 48}, {Scalar::int16}}};
  for (Index i = 0; i < full_scale.spec.elements(); ++i)
    full_scale.values.emplace_back(random_.coin() ? 32767 : -32768);
  expect_each_frame(line_scan(3, kSteps[0]), full_scale);
}

TEST_P(BackprojectStacks, KeepAnEchoEightyDecibelsUnderAnother) {
  options_.recording = {1e7, 0, 0, {{5e5, 4.5e6, 5e5}}, false};
  options_.shots.push_back({});
  Array input{{{10, 1, 400}, kFloat32}};
  for (Index i = 0; i < input.spec.elements(); ++i) {
    const Index frame = i / 400;
    const auto pulse = [&](Index middle) {
      const auto late = static_cast<double>(i % 400 - middle);
      return std::exp(-late * late / 50) * std::cos(std::numbers::pi / 2 * late + static_cast<double>(frame));
    };
    input.values.emplace_back(static_cast<float>(3e4 * pulse(60) + 3 * pulse(300)));
  }
  expect_each_frame(table({1}, false) + grid({0}, {0}, evenly(0.022, 2.5e-5, 40)), input);
}

// Frames that differ only by a factor must still do so in the image, or a clutter filter would leave their rounding.
TEST_P(BackprojectStacks, KeepSamplesToMinus110DecibelsWhereAsked) {
  constexpr Index kFrames = 12;
  constexpr Index kTraces = 1500;
  options_.shots.assign(kTraces, {});
  const Array trace = Array::random({{48}, kComplex64}, random_);
  const auto factor = [](Index frame) {
    return std::polar(1 + 0.07 * static_cast<double>(frame), static_cast<double>(frame));
  };
  Array input{{{kFrames, kTraces, 48}, kComplex64}};
  for (Index i = 0; i < input.spec.elements(); ++i) {
    const Index line = i / 48;
    input.values.push_back(trace.values[i % 48] * factor(line / kTraces) *
                           (1 + 1e-3 * static_cast<double>(line % kTraces)));
  }
  const std::string focus =
      table({kTraces}, false) + "demean = false\n" + grid({0}, evenly(0, 4e-5, 8), evenly(2e-3, 4e-5, 8));
  const Array images = run(focus + kInSingle, input);
  Array expected = images;
  for (Index i = 0; Number & value : expected.values) value = images.values[i % 64] * factor(i / 64), ++i;
  EXPECT_LE(relative_error(images, expected), std::pow(10, -110.0 / 20));

  const auto norm = [](const Array& array) {
    return std::sqrt(std::transform_reduce(array.values.begin(), array.values.end(), 0.0, std::plus(),
                                           [](Number value) { return std::norm(value); }));
  };
  EXPECT_LE(norm(run(focus + "[[stage]]\ntype = 'clutter'\nrank = 1\n", input)),
            std::pow(10, -110.0 / 20) * norm(images));
}

TEST_P(BackprojectStacks, LetANonFiniteSampleSpoilJustWhatItsTraceReachesInItsFrame) {
  options_.f_number = 1;
  for (const double step : kSteps) {
    const std::string toml = line_scan(2, step, 20, 9);
    Array input = Array::random({{70, 2, 48}, kFloat32}, random_);
    Array lone{input.spec, std::vector<Number>(input.values.size())};
    const Array clean = run(toml, input);
    for (const Index frame : {3, 21, 40, 69}) {
      lone.at({frame, 1, 20}) = 1;
      input.at({frame, 1, 20}) = frame % 2 == 0 ? std::nan("") : std::numeric_limits<double>::infinity();
    }
    Array expected = clean;
    const Array of_lone = run(toml, lone);
    for (std::size_t i = 0; const Number reached : of_lone.values) {
      if (reached != Number{}) expected.values[i] = std::nan("");
      ++i;
    }
    EXPECT_GT(std::ranges::count_if(expected.values, [](Number value) { return !is_finite(value); }), 0);
    EXPECT_LE(relative_error(run(toml, input), expected), 1e-5);
  }
}

REFOCAL_ON_EACH_BACKEND(BackprojectStacks);

}  // namespace
}  // namespace refocal::test
