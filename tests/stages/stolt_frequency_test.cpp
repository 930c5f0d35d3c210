// stolt on stepped-frequency scans.

#include <numbers>

#include "simulate/echoes.hpp"
#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

constexpr const char* kStoltKeys = "type = 'focus'\nmethod = 'stolt'\nspacing = 0.02\n";

/// a(t) = sum over n of x[n] exp(2 pi i f[n] t) / N.
Number echo_at(double time, std::span<const Number> trace, const std::vector<double>& frequencies) {
  Number sum = 0;
  for (std::size_t n = 0; n < trace.size(); ++n)
    sum += trace[n] * std::polar(1.0, 2 * std::numbers::pi * frequencies[n] * time);
  return sum / static_cast<double>(trace.size());
}

class SteppedStolt : public StageTest {
 protected:
  /// Equal traces are the echoes of flat reflectors, so the image is a(t) at each depth's time.
  void expect_flat_reflectors(DType dtype, const std::vector<double>& frequencies, const std::string& z) {
    const Array trace = Array::random({{std::ssize(frequencies)}, dtype}, random_);
    Array input{{{4, std::ssize(frequencies)}, dtype}};
    for (int x = 0; x < 4; ++x) input.values.insert(input.values.end(), trace.values.begin(), trace.values.end());
    const std::string toml = text("[[stage]]\n{}speed = 3e8\npad = 1\nfrequency = [{}, {}]\n{}", kStoltKeys,
                                  frequencies.front(), frequencies.back(), z);
    const std::vector<double> depths = lower(toml, input.spec, arrays_).result().axes.back().coordinates;
    Array expected{{{4, std::ssize(depths)}, dtype.as_complex()}};
    for (int x = 0; x < 4; ++x) {
      for (const double depth : depths) expected.values.push_back(echo_at(2 * depth / 3e8, trace.values, frequencies));
    }
    for (const Array& result : run_however_cut(toml, input)) EXPECT_LE(relative_error(result, expected), 1e-2) << toml;
  }
};

// Frequencies 50 MHz apart repeat every 3 m.
TEST_P(SteppedStolt, GivesFlatReflectorsAtAnyDepth) {
  for (const DType dtype : {kComplex64, kComplex128}) {
    for (const std::vector<double>& frequencies :
         {evenly(1e9, 5e7, 41), evenly(4e9, -5e7, 32), evenly(24.01e9, 5e7, 5), evenly(1e8, 5e7, 64)}) {
      for (const char* z : {"", "z = { from = -0.5, to = 1, count = 40 }", "z = { from = 11, to = 7, count = 90 }"})
        expect_flat_reflectors(dtype, frequencies, z);
    }
  }
}

TEST_P(SteppedStolt, TakesRealSamplesWithinHalfAPeriod) {
  expect_flat_reflectors(kFloat32, evenly(1e9, 5e7, 41), "z = { from = 0, to = 1.4, count = 40 }");
}

TEST_P(SteppedStolt, MatchesTheIntegralOfItsTimeSamplesAndFocusesAPoint) {
  const std::vector<double> frequencies = evenly(1e9, 5e7, 41);
  simulate::Experiment experiment{{{3e8, 1.5e8}, {0.4}}, {{{0.1, 0, 0.8}}}};
  for (const double x : evenly(0, 0.02, 16)) experiment.traces.push_back({{x, 0, 0}});
  Array input{{{16, 41}, kComplex64}, frequency_samples(experiment, frequencies)};
  // A window keeps the echo from the ends of the period, where the reference cuts the record off.
  for (Index i = 0; i < input.spec.elements(); ++i)
    input.values[i] *= std::pow(std::sin(std::numbers::pi * static_cast<double>(i % 41) / 40), 2);
  Array in_time{{{16, 60}, kComplex128}};
  for (Index x = 0; x < 16; ++x) {
    for (const double time : evenly(0, 1 / 3e9, 60))
      in_time.values.push_back(echo_at(time, std::span(input.values).subspan(x * 41, 41), evenly(-1e9, 5e7, 41)));
  }
  const reference::Stolt options{{3e9, 0, 2e9}, {0.02}, {3e8, 1.5e8}, {0.4}, evenly(0.5, 0.02, 31), {32}};
  Array image = run(text("[[stage]]\n{}frequency = [1e9, 3e9]\nspeed = [3e8, 1.5e8]\nthickness = 0.4\npad = 2\nz = {}",
                         kStoltKeys, list_of(options.depths)),
                    input);
  EXPECT_LE(relative_error(image, reference::focus(in_time, options)), 1e-2);
  EXPECT_EQ(*std::ranges::max_element(image.values, {}, [](Number value) { return std::abs(value); }),
            image.at({5, 15}));
}

REFOCAL_ON_EACH_BACKEND(SteppedStolt);

TEST(SteppedStoltOptions, AreRefusedWithTheirCause) {
  const std::string keys = text("{}speed = 3e8", kStoltKeys);
  const std::string stepped = keys + "\nfrequency = [1e9, 3e9]";
  expect_refusals(keys, {{8, 41}, kComplex64},
                  {{"", "needs sample_rate for time samples, or frequency"},
                   {"frequency = [1e9, 1e9]", "two different frequencies"},
                   {"frequency = [-1e9, 1e9]", "neither below 0"}});
  expect_refusals(stepped, {{8, 41}, kComplex64},
                  {{"sample_rate = 1e9", "give one kind"},
                   {"z = [0, 2000]", "repeat after 3 m"},
                   {"z = 1e30", "do not fit frequencies"}});
  expect_refusals(stepped, {{8, 1}, kComplex64}, {{"", "needs several frequencies"}});
  expect_refusals(
      stepped, {{8, 41}, kFloat32},
      {{"", "mirror image about 0 or 1.5 m"}, {"z = [1, 2]", "mirror image"}, {"z = [-0.1, 1]", "mirror image"}});
}

}  // namespace
}  // namespace refocal::test
