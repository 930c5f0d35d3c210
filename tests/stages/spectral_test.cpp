// bandpass, fft and demodulate.

#include <numbers>

#include "engine/core/error.hpp"
#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

double frequency_of(Index bin, Index size) {
  return static_cast<double>(2 * bin < size ? bin : bin - size) / static_cast<double>(size);
}

double slope(double inside, double taper) {
  return std::pow(std::sin(std::numbers::pi / 2 * std::clamp(inside / taper, 0.0, 1.0)), 2);
}

Array filtered(Array array, const std::vector<std::size_t>& axes, const std::function<double(const Shape&)>& gain) {
  double count = 1;
  for (const std::size_t axis : axes) {
    array = reference::fourier(array, axis, -1);
    count *= static_cast<double>(array.spec.shape[axis]);
  }
  for_each_position(whole(array.spec.shape), [&](const Shape& at) { array.at(at) *= gain(at) / count; });
  for (const std::size_t axis : axes) array = reference::fourier(array, axis, 1);
  return array;
}

/// Each row, with what lies beyond its ends: half of the rest before it and half after.
Array extended(const Array& rows, const std::string& boundary, Index size) {
  const Index rest = size - rows.spec.shape.back();
  Array impulse{{{rest + 1}, kFloat64}, std::vector<Number>(rest + 1)};
  impulse.at({rest / 2}) = 1;
  return reference::convolve(rows, {impulse, "full", boundary});
}

/// A bright first sample along one axis, as a main bang or a reflection at a frame's edge is.
Array bright_start(const Shape& shape, std::size_t axis) {
  Array array{{shape, kFloat32}};
  for_each_position(whole(shape), [&](const Shape& at) { array.values.emplace_back(at[axis] == 0 ? 1 : 0); });
  return array;
}

/// The largest magnitude at the last index of an axis, over the largest of all.
double far_end_over_start(Array array, std::size_t axis) {
  std::vector<double> peaks(array.spec.shape[axis]);
  for_each_position(whole(array.spec.shape),
                    [&](const Shape& at) { peaks[at[axis]] = std::max(peaks[at[axis]], std::abs(array.at(at))); });
  return peaks.back() / std::ranges::max(peaks);
}

class Spectral : public StageTest {
 protected:
  void expect(const std::string& keys, const Array& input, const Array& expected) {
    for (const Array& result : run_however_cut("[[stage]]\n" + keys, input))
      EXPECT_TRUE(matches(result, expected)) << keys;
  }
};

TEST_P(Spectral, BandpassKeepsRealInputRealUnlessItIsToBeAnalytic) {
  for (const DType dtype : kWorkingTypes) {
    for (const Index size : {30, 17}) {
      const Array input = Array::random({{5, size}, dtype}, random_);
      Array passed = filtered(input, {1}, [&](const Shape& at) {
        const double hertz = 100 * std::abs(frequency_of(at[1], size));
        return slope(std::min(hertz - 8, 48 - hertz), 5);
      });
      passed.spec.dtype = dtype;
      expect("type = 'bandpass'\nsample_rate = 100\nband = [8, 48]\nboundary = 'circular'", input, passed);
      expect("type = 'bandpass'\nanalytic = true", input, filtered(input, {1}, [&](const Shape& at) {
               return at[1] == 0 || 2 * at[1] == size ? 1 : (2 * at[1] < size ? 2 : 0);
             }));
    }
  }
}

TEST_P(Spectral, BandpassWithoutATaperIncludesItsEdges) {
  const Array input = Array::random({{30}, kComplex64}, random_);
  expect("type = 'bandpass'\nsample_rate = 3\nband = [0.3, 0.7]\ntaper = 0\nboundary = 'circular'", input,
         filtered(input, {0}, [](const Shape& at) { return std::abs(std::min(at[0], 30 - at[0]) - 5) <= 2 ? 1 : 0; }));
}

TEST_P(Spectral, BandpassFiltersWhatTheBoundaryContinues) {
  constexpr Index kSamples = 51;
  // Whole periods of both mirrors, and far more than the filter reaches.
  for (const auto& [boundary, size] : std::vector<std::pair<std::string, Index>>{
           {"symmetric", 102}, {"reflect", 100}, {"zero", 901}, {"replicate", 901}}) {
    for (const bool analytic : {false, true}) {
      const Array input = Array::random({{2, kSamples}, kComplex64}, random_);
      Array passed = filtered(extended(input, boundary, size), {1}, [&, size = size](const Shape& at) {
        const double cycles = frequency_of(at[1], size);
        return slope(std::min(std::abs(cycles) - 0.05, 0.45 - std::abs(cycles)), 0.15) *
               (analytic ? (cycles > 0 ? 2 : 0) : 1);
      });
      Array expected = input;
      for_each_position(whole(input.spec.shape), [&, size = size](const Shape& at) {
        expected.at(at) = passed.at({at[0], at[1] + (size - kSamples) / 2});
      });
      expect(text("type = 'bandpass'\nsample_rate = 1\nband = [0.05, 0.45]\ntaper = 0.15\nanalytic = {}\n{}", analytic,
                  boundary == "symmetric" ? "" : text("boundary = '{}'", boundary)),
             input, expected);
    }
  }
}

TEST_P(Spectral, AnalyticWithoutABandIsCircularWithTheDefaultSpeltOut) {
  const Array input = Array::random({{30}, kFloat64}, random_);
  const std::string keys = "type = 'bandpass'\nanalytic = true\n";
  expect(keys + "boundary = 'symmetric'", input, run("[[stage]]\n" + keys + "boundary = 'circular'", input));
}

TEST_P(Spectral, NeitherEndReachesTheOther) {
  for (const char* boundary : {"symmetric", "reflect", "replicate", "zero"}) {
    // Hard edges ring as 1 / distance, wherever the ends are.
    for (const auto& [keys, limit] : std::vector<std::pair<std::string, double>>{
             {"type = 'bandpass'\nsample_rate = 1\nband = [0.1, 0.3]\nanalytic = true", 1e-5},
             {"type = 'bandpass'\nsample_rate = 1\nband = [0.2, 0.21]", 1e-3},
             {"type = 'bandpass'\nsample_rate = 1\nband = [0.1, 0.3]\ntaper = 0", 1e-2},
             {"type = 'demodulate'\naxes = -1\ncarrier = 0.1\nradius = 0.1", 1e-5},
             {"type = 'demodulate'\naxes = -1\ncarrier = 0.21\nradius = 0.1\ntaper = 0", 1e-2}}) {
      const Array result = run(text("[[stage]]\n{}\nboundary = '{}'", keys, boundary), bright_start({2000}, 0));
      EXPECT_LE(far_end_over_start(result, 0), limit) << keys << boundary;
    }
  }
  for (const std::size_t axis : {0, 1, 2}) {
    Shape shape{3, 3, 3};
    shape[axis] = 150;
    std::vector<double> carrier(3);
    carrier[axis] = 0.3;
    const std::string keys = "[[stage]]\ntype = 'demodulate'\naxes = [0, 1, 2]\nradius = 0.2\ncarrier = ";
    for (const Array& result : run_however_cut(keys + list_of(carrier), bright_start(shape, axis)))
      EXPECT_LE(far_end_over_start(result, axis), 1e-3) << axis;
  }
}

TEST_P(Spectral, AnOffsetMakesNoStep) {
  const Array input = Array::random({{19, 40}, kFloat64}, random_);
  Array raised = input;
  for (Number& value : raised.values) value += 100;
  for (const char* keys :
       {"type = 'bandpass'\nsample_rate = 1\nband = [0.1, 0.3]",
        "type = 'bandpass'\nsample_rate = 1\nband = [0, 0.3]\nanalytic = true\nboundary = 'replicate'",
        "type = 'demodulate'\naxes = 0\ncarrier = 0.213\nradius = 0.2",
        "type = 'demodulate'\ncarrier = [0.08, -0.07]\nradius = 0.1", "type = 'demodulate'\nradius = 0.1",
        "type = 'demodulate'\ncarrier = [0.02, 0.27]\nradius = 0.1",
        "type = 'demodulate'\ncarrier = [0.27, 0.02]\nradius = 0.1"}) {
    expect(keys, raised, run(std::string("[[stage]]\n") + keys, input));
  }
}

TEST_P(Spectral, DemodulateKeepsAnOffAxisFieldUpToItsEdges) {
  // The phase is tilted, so that opposite edges differ, and the axes are listed out of order.
  Array hologram{{{96, 120}, kFloat32}};
  Array field{{hologram.spec.shape, kComplex64}};
  for_each_position(whole(hologram.spec.shape), [&](const Shape& at) {
    const auto turns = [&](double y, double x) {
      return 2 * std::numbers::pi * (y * static_cast<double>(at[0]) + x * static_cast<double>(at[1]));
    };
    const Number value = field.values.emplace_back(std::polar(1.0, turns(0.004, 0.003)));
    hologram.values.emplace_back(std::norm(value + std::polar(3.0, -turns(0.23, -0.31))) / 3);
  });
  const std::string toml = "[[stage]]\ntype = 'demodulate'\naxes = [1, 0]\ncarrier = [-0.31, 0.23]\nradius = 0.08";
  for (const Array& result : run_however_cut(toml, hologram)) {
    for (std::size_t i = 0; i < field.values.size(); ++i)
      ASSERT_LE(std::abs(result.values[i] - field.values[i]), 0.1) << i;
  }
}

TEST_P(Spectral, DemodulateKeepsTheEdgesForACarrierInAnyDirection) {
  // Along, near and between the axes, just beyond the radius, and where the twin aliases to beside the band.
  for (const auto& [y, x] : std::vector<std::pair<double, double>>{{0, 0.25},
                                                                   {0.253, 0},
                                                                   {0.02, -0.25},
                                                                   {0.21, 0.045},
                                                                   {-0.18, 0.17},
                                                                   {0.004, 0.1},
                                                                   {0.42, 0.01},
                                                                   {0.48, 0.2}}) {
    Array hologram{{{80, 90}, kFloat32}};
    Array field{{hologram.spec.shape, kComplex64}};
    for_each_position(whole(hologram.spec.shape), [&, y = y, x = x](const Shape& at) {
      const auto row = static_cast<double>(at[0]);
      const auto column = static_cast<double>(at[1]);
      const Number value = field.values.emplace_back(std::polar(0.8 + column / 300, row / 100 + column / 150));
      hologram.values.emplace_back(
          100 + 2 * std::real(value * std::polar(1.0, 2 * std::numbers::pi * (y * row + x * column))));
    });
    const Array result = run(text("[[stage]]\ntype = 'demodulate'\ncarrier = [{}, {}]\nradius = 0.07", y, x), hologram);
    double worst = 0;
    for (std::size_t i = 0; i < field.values.size(); ++i)
      worst = std::max(worst, std::abs(result.values[i] - field.values[i]));
    EXPECT_LE(worst, 0.05) << y << ", " << x;
  }
}

TEST_P(Spectral, DemodulateKeepsTheEndsOfRealTracesWhateverTheirPhase) {
  for (const double carrier : {0.08, 0.2, 0.25, 0.44}) {
    Array traces{{{8, 300}, kFloat64}};
    Array envelopes{{traces.spec.shape, kComplex128}};
    for_each_position(whole(traces.spec.shape), [&](const Shape& at) {
      const auto time = static_cast<double>(at[1]);
      const Number value = envelopes.values.emplace_back(std::polar(1 - time / 600, 0.4 * static_cast<double>(at[0])));
      traces.values.emplace_back(2048 + 2 * std::real(value * std::polar(1.0, 2 * std::numbers::pi * carrier * time)));
    });
    const std::string toml = text("[[stage]]\ntype = 'demodulate'\naxes = -1\ncarrier = {}\nradius = 0.05", carrier);
    for (const Array& result : run_however_cut(toml, traces)) {
      for (std::size_t i = 0; i < envelopes.values.size(); ++i)
        ASSERT_LE(std::abs(result.values[i] - envelopes.values[i]), 0.02) << carrier << " at " << i;
    }
  }
}

TEST_P(Spectral, DemodulateFindsFaintFringesUnderUnevenLight) {
  Array frame{{{48, 64}, kFloat32}};
  for_each_position(whole(frame.spec.shape), [&](const Shape& at) {
    const auto y = static_cast<double>(at[0]);
    const auto x = static_cast<double>(at[1]);
    const double light = 1000 + 10 * x - 0.2 * (y - 10) * (y - 10);
    frame.values.emplace_back(light + 8 * std::cos(2 * std::numbers::pi * (0.25 * y - 0.125 * x)));
  });
  const std::string toml = "[[stage]]\ntype = 'demodulate'\nradius = 0.1\n";
  run_however_cut(toml, frame);
  EXPECT_EQ(readings_.at(0).values, (std::vector{0.25, -0.125}));
  // A periodic frame has no window, so the ramp's jump is part of it.
  run(toml + "boundary = 'circular'", frame);
  EXPECT_EQ(readings_.at(0).values, (std::vector{0.0, 7.0 / 64}));
}

TEST_P(Spectral, DemodulateWithZerosBeyondTheEdgesIsThatOfALargerFrame) {
  const Array input = Array::random({{60}, kComplex64}, random_);
  Array larger{{{1000}, kComplex64}, input.values};
  larger.values.resize(1000);
  const std::string keys = "type = 'demodulate'\naxes = 0\ncarrier = 0.217\nradius = 0.2\ntaper = 0.15\n";
  Array expected{input.spec, run("[[stage]]\n" + keys + "boundary = 'circular'", larger).values};
  expected.values.resize(60);
  expect(keys + "boundary = 'zero'", input, expected);
}

TEST_P(Spectral, FftShiftsOddAndEvenAxesAndIsUndoneByItsInverse) {
  for (const DType dtype : kWorkingTypes) {
    Array input = Array::random({{3, 2, 1, 4, 5}, dtype}, random_);
    expect("type = 'fft'", input, reference::fourier(input, 4, -1));
    Array spectrum = input;
    for (const std::size_t axis : {0, 2, 3, 4}) spectrum = reference::fourier(spectrum, axis, -1);
    Array shifted = spectrum;
    for_each_position(whole(input.spec.shape), [&](const Shape& at) {
      shifted.at({(at[0] + 1) % 3, at[1], 0, (at[3] + 2) % 4, (at[4] + 2) % 5}) = spectrum.at(at);
    });
    const std::string keys = "type = 'fft'\naxes = [-1, 0, 2, 3]\nshift = true\n";
    expect(keys, input, shifted);
    input.spec.dtype.complex = true;
    expect(keys + "inverse = true", shifted, input);
  }
}

TEST_P(Spectral, DemodulateMatchesItsDefinitionAlongAnyAxes) {
  for (const DType dtype : kWorkingTypes) {
    const Array input = Array::random({{9, 3, 14}, dtype}, random_);
    Array mixed = input;
    for_each_position(whole(input.spec.shape), [&](const Shape& at) {
      mixed.at(at) *= std::polar(
          1.0, -2 * std::numbers::pi * (0.21 * static_cast<double>(at[2]) - 0.3 * static_cast<double>(at[0])));
    });
    expect("type = 'demodulate'\naxes = [-1, 0]\ncarrier = [0.21, -0.3]\nradius = 0.32\nboundary = 'circular'", input,
           filtered(mixed, {0, 2}, [](const Shape& at) {
             return slope(0.32 - std::hypot(frequency_of(at[0], 9), frequency_of(at[2], 14)), 0.08);
           }));
  }
}

TEST_P(Spectral, DemodulateMakesUpNoCarrierForABlankOrSpoiledFrame) {
  for (const double sample : {0.0, 0.1, std::nan("")}) {
    const Array frames{{{2, 4, 4}, kFloat32}, std::vector<Number>(32, sample)};
    EXPECT_TRUE(
        fails_with<RunError>("found no carrier", [&] { run("[[stage]]\ntype = 'demodulate'\nradius = 0.1", frames); }));
  }
}

TEST_P(Spectral, DemodulateFindsTheFirstFramesCarrierAndStillStreams) {
  Array fringes{{{12, 16, 20}, kFloat32}};
  Array expected{{fringes.spec.shape, kComplex64}};
  for_each_position(whole(fringes.spec.shape), [&](const Shape& at) {
    const auto wave = [&](double y, double x) {
      return std::cos(2 * std::numbers::pi * (y * static_cast<double>(at[1]) + x * static_cast<double>(at[2])));
    };
    fringes.values.emplace_back(5 + 2 * wave(-0.25, 0.3) + (at[0] > 0 ? 9 : 1) * wave(0, 0.25));
    expected.values.emplace_back(1);
  });
  const std::string toml = "[[stage]]\ntype = 'demodulate'\nradius = 0.1\nboundary = 'circular'";
  for (const std::string& before : {std::string(), std::string("[[stage]]\ntype = 'map'\nexpr = 'x'\n")}) {
    EXPECT_TRUE(matches(run(before + toml, fringes, {.chunk_bytes = 1536}), expected));
    EXPECT_EQ(readings_.at(0).values, (std::vector{0.25, -0.3}));
    EXPECT_EQ(plan_.passes.back().chunks, 12);
  }
  run("[[stage]]\ntype = 'demodulate'\nradius = 0.1", fringes, {.chunk_bytes = 1536});
  EXPECT_EQ(readings_.at(0).values, (std::vector{0.25, -0.3}));
  EXPECT_EQ(plan_.passes.back().chunks, 12);
}

REFOCAL_ON_EACH_BACKEND(Spectral);

TEST(SpectralOptions, AreRefusedWithTheCause) {
  expect_refusals(
      "", {{8, 8}, kFloat32},
      {{"type = 'bandpass'", "needs band, or analytic"},
       {"type = 'bandpass'\nband = [1, 2]", "band needs sample_rate"},
       {"type = 'bandpass'\nsample_rate = 10\nband = [1, 6]", "ends at 6 Hz, but sample_rate = 10 holds 0 to 5 Hz"},
       {"type = 'bandpass'\nanalytic = true\nboundary = 'zero'", "boundary needs band"},
       {"type = 'fft'\naxes = [0, -2]", "one axis twice"},
       {"type = 'demodulate'\nradius = 0.1\ncarrier = 0.2", "for each of axes, but has 1 for 2"},
       {"type = 'demodulate'\nradius = 0.1\ncarrier = [0, 5e6]", "in cycles a sample"},
       {"type = 'demodulate'\nradius = 0.8", "to leave a carrier to find"}});
}

}  // namespace
}  // namespace refocal::test
