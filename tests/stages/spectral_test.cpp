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
      expect("type = 'bandpass'\nsample_rate = 100\nband = [8, 48]", input, passed);
      expect("type = 'bandpass'\nanalytic = true", input, filtered(input, {1}, [&](const Shape& at) {
               return at[1] == 0 || 2 * at[1] == size ? 1 : (2 * at[1] < size ? 2 : 0);
             }));
    }
  }
}

TEST_P(Spectral, BandpassWithoutATaperIncludesItsEdges) {
  const Array input = Array::random({{30}, kComplex64}, random_);
  expect("type = 'bandpass'\nsample_rate = 3\nband = [0.3, 0.7]\ntaper = 0", input,
         filtered(input, {0}, [](const Shape& at) { return std::abs(std::min(at[0], 30 - at[0]) - 5) <= 2 ? 1 : 0; }));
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
    expect("type = 'demodulate'\naxes = [-1, 0]\ncarrier = [0.21, -0.3]\nradius = 0.32", input,
           filtered(mixed, {0, 2}, [](const Shape& at) {
             return slope(0.32 - std::hypot(frequency_of(at[0], 9), frequency_of(at[2], 14)), 0.08);
           }));
  }
}

TEST_P(Spectral, DemodulateMakesUpNoCarrierForABlankOrSpoiledFrame) {
  for (const double sample : {0.0, std::nan("")}) {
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
  const std::string toml = "[[stage]]\ntype = 'demodulate'\nradius = 0.1";
  for (const std::string& before : {std::string(), std::string("[[stage]]\ntype = 'map'\nexpr = 'x'\n")}) {
    EXPECT_TRUE(matches(run(before + toml, fringes, {.chunk_bytes = 1536}), expected));
    EXPECT_EQ(readings_.at(0).values, (std::vector{0.25, -0.3}));
    EXPECT_EQ(plan_.passes.back().chunks, 12);
  }
}

REFOCAL_ON_EACH_BACKEND(Spectral);

TEST(SpectralOptions, AreRefusedWithTheCause) {
  expect_refusals(
      "", {{8, 8}, kFloat32},
      {{"type = 'bandpass'", "needs band, or analytic"},
       {"type = 'bandpass'\nband = [1, 2]", "band needs sample_rate"},
       {"type = 'bandpass'\nsample_rate = 10\nband = [1, 6]", "ends at 6 Hz, but sample_rate = 10 holds 0 to 5 Hz"},
       {"type = 'fft'\naxes = [0, -2]", "one axis twice"},
       {"type = 'demodulate'\nradius = 0.1\ncarrier = 0.2", "for each of axes, but has 1 for 2"},
       {"type = 'demodulate'\nradius = 0.1\ncarrier = [0, 5e6]", "in cycles a sample"},
       {"type = 'demodulate'\nradius = 0.8", "to leave a carrier to find"}});
}

}  // namespace
}  // namespace refocal::test
