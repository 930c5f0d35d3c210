// Holds each output of each method to its own weight, the sum of |sample| * |tap| under the kernel there.

#include <ctime>
#include <numbers>

#include "engine/core/boundary.hpp"
#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

using reference::Convolution;

constexpr std::array kBoundaryWords{"zero", "replicate", "symmetric", "reflect", "circular"};
constexpr std::array kShapeWords{"same", "full", "valid"};

/// One output by its definition.
struct ExactSum {
  long double re = 0;
  long double im = 0;
  long double weight = 0;
};

/// For each sample of an axis, the outputs that it reaches, and through which taps.
struct AxisReach {
  Index outputs = 0;
  std::vector<std::vector<std::pair<Index, Index>>> of_sample;

  AxisReach(Index samples, Index taps, const Convolution& options, const std::vector<bool>& wanted)
      : of_sample(samples) {
    const bool full = options.shape == "full";
    const bool same = options.shape == "same";
    const auto boundary =
        static_cast<Boundary>(std::ranges::find(kBoundaryWords, options.boundary) - kBoundaryWords.begin());
    outputs = full ? samples + taps - 1 : same ? samples : samples - taps + 1;
    const Index first = full ? 0 : same ? taps / 2 : taps - 1;
    for (Index index = first - taps + 1; index < first + outputs; ++index) {
      const Index sample = fold(index, samples, boundary);
      if (sample == kNowhere || !wanted[sample]) continue;
      for (Index output = std::max<Index>(index - first, 0); output < std::min(index - first + taps, outputs); ++output)
        of_sample[sample].emplace_back(output, output + first - index);
    }
  }
};

/// Along all axes of the input. Zeros are passed over, so sparse data may have large kernels.
std::vector<ExactSum> exact_sums(const Array& input, const Convolution& options) {
  const auto as_box = [](Shape shape) {
    shape.insert(shape.begin(), 3 - shape.size(), 1);
    return shape;
  };
  const Shape samples = as_box(input.spec.shape);
  const Shape taps = as_box(options.kernel.spec.shape);
  std::vector<Index> non_zero;
  for (Index i = 0; i < std::ssize(input.values); ++i) {
    if (input.values[i] != 0.0) non_zero.push_back(i);
  }
  std::vector<AxisReach> reach;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::vector<bool> wanted(samples[axis]);
    for (const Index i : non_zero) wanted[position_of(i, samples)[axis]] = true;
    reach.emplace_back(samples[axis], taps[axis], options, wanted);
  }
  std::vector<double> magnitudes;
  for (const Number tap : options.kernel.values) magnitudes.push_back(std::abs(tap));
  const bool complex_samples = input.spec.dtype.complex;
  const bool complex_taps = options.kernel.spec.dtype.complex;
  std::vector<ExactSum> sums(reach[0].outputs * reach[1].outputs * reach[2].outputs);
  for (const Index i : non_zero) {
    const Shape at = position_of(i, samples);
    const long double re = input.values[i].real();
    const long double im = input.values[i].imag();
    const long double magnitude = std::hypot(re, im);
    for (const auto& [z, tap_z] : reach[0].of_sample[at[0]]) {
      for (const auto& [y, tap_y] : reach[1].of_sample[at[1]]) {
        for (const auto& [x, tap_x] : reach[2].of_sample[at[2]]) {
          const Index number = (tap_z * taps[1] + tap_y) * taps[2] + tap_x;
          const Number tap = options.kernel.values[number];
          ExactSum& sum = sums[(z * reach[1].outputs + y) * reach[2].outputs + x];
          sum.re += re * tap.real() - (complex_samples && complex_taps ? im * tap.imag() : 0);
          sum.im += (complex_samples ? im * tap.real() : 0) + (complex_taps ? re * tap.imag() : 0);
          sum.weight += magnitude * magnitudes[number];
        }
      }
    }
  }
  return sums;
}

bool is_non_negative(const Array& array) {
  return !array.spec.dtype.complex && std::ranges::all_of(array.values, [](Number value) { return value.real() >= 0; });
}

testing::AssertionResult is_within_bound(const Array& result, const std::vector<ExactSum>& sums) {
  if (result.values.size() != sums.size())
    return testing::AssertionFailure() << "the result is " << result.spec.describe();
  long double largest = 0;
  for (const ExactSum& sum : sums) largest = std::isfinite(sum.weight) ? std::max(largest, sum.weight) : largest;
  // Below this a type has too few digits for the bound.
  const long double least_normal = result.spec.dtype.scalar == Scalar::float32 ? std::numeric_limits<float>::min()
                                                                               : std::numeric_limits<double>::min();
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const auto difference = [](long double got, long double wanted) -> long double {
      if (std::isfinite(wanted)) return got - wanted;
      return got == wanted || (std::isnan(got) && std::isnan(wanted)) ? 0 : NAN;
    };
    const Number got = result.values[i];
    const long double error = std::hypot(difference(got.real(), sums[i].re), difference(got.imag(), sums[i].im));
    const long double allowed = std::max(1e-4L * std::max(sums[i].weight, least_normal), 1e-13L * largest);
    if (std::isfinite(sums[i].weight) ? error <= allowed : std::isfinite(error)) continue;
    return testing::AssertionFailure() << "output " << i << " is " << got << " instead of (" << sums[i].re << ","
                                       << sums[i].im << "), and weighs " << sums[i].weight << " of " << largest;
  }
  return testing::AssertionSuccess();
}

/// Where an element lies in its array.
struct Spot {
  /// Along the last axis.
  double column;
  /// From 0 to 1 along that axis.
  double across;
  /// From the centre, as a part of the way to the sides.
  double radius;
};

using Pattern = std::function<double(const Spot&)>;

struct Geometry {
  Shape samples;
  Shape taps;
};

/// A GPU fuses all but the last, in single precision. A CPU redoes blocks in double for the longer of each pair.
const std::vector<Geometry> kGeometries{
    {{3000}, {150}}, {{5000}, {450}}, {{70, 135}, {12, 11}}, {{115, 70}, {21, 22}}, {{12, 33, 36}, {5, 6, 7}}};

class ConvolveAccuracy : public StageTest {
 protected:
  double uniform() { return static_cast<double>(random_.between(0, 1 << 20)) / (1 << 20); }
  bool one_in(Index count) { return random_.between(1, count) == 1; }

  Array make(const Shape& shape, DType dtype, const Pattern& pattern) {
    Array array{{shape, dtype}, {}};
    for (Index i = 0; i < element_count(shape); ++i) {
      const Shape at = position_of(i, shape);
      Spot spot{static_cast<double>(at.back()), static_cast<double>(at.back()) / static_cast<double>(shape.back()), 0};
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        spot.radius =
            std::hypot(spot.radius, static_cast<double>(2 * at[axis] + 1) / static_cast<double>(shape[axis]) - 1);
      const double real = pattern(spot);
      array.values.emplace_back(real, dtype.complex ? pattern(spot) : 0);
    }
    return Array::from_bytes(array.spec, array.bytes().data());
  }

  std::vector<Pattern> tap_patterns() {
    return {[this](const Spot&) { return random_.normal(); },
            [this](const Spot&) { return uniform(); },
            [](const Spot& at) { return std::exp(-25 * at.radius * at.radius); },
            [](const Spot& at) { return std::exp(-25 * at.radius * at.radius) + 1e-9; },
            [](const Spot& at) { return at.radius > 0.6 && at.radius < 0.9 ? 1.0 : 0.0; },
            [this](const Spot&) { return one_in(8) ? std::pow(10, -12 * uniform()) : 0; },
            [](const Spot& at) { return std::exp(-4 * at.radius * at.radius) * std::sin(0.7 * at.column); }};
  }

  void expect_bound(const Array& input, const Convolution& options, const std::vector<std::string>& methods,
                    bool however_cut = false) {
    SCOPED_TRACE(text("{}, kernel {}, {}, {}", input.spec.describe(), options.kernel.spec.describe(), options.shape,
                      options.boundary));
    const std::vector<ExactSum> sums = exact_sums(input, options);
    for (const std::string& method : methods) {
      const std::string table = convolve_table(options, method, arrays_);
      for (const Array& result : however_cut ? run_however_cut(table, input) : std::vector{run(table, input)}) {
        EXPECT_TRUE(is_within_bound(result, sums)) << method;
        EXPECT_TRUE(is_non_negative(result) || !is_non_negative(input) || !is_non_negative(options.kernel)) << method;
      }
    }
  }

  /// With each geometry and kind of taps, in random types, shapes and boundaries.
  void expect_bound_for(const Pattern& samples, std::optional<Scalar> precision = {}) {
    for (const Geometry& geometry : kGeometries) {
      int number = 0;
      for (const Pattern& taps : tap_patterns()) {
        SCOPED_TRACE(text("taps of kind {}", number++));
        const Scalar scalar = precision.value_or(one_in(4) ? Scalar::float64 : Scalar::float32);
        const Array input = make(geometry.samples, {scalar, one_in(4)}, samples);
        const Array kernel = make(geometry.taps, {scalar, one_in(4)}, taps);
        expect_bound(input, {kernel, random_.pick(kShapeWords), random_.pick(kBoundaryWords)}, {"auto", "fft"});
      }
    }
  }

  /// Sparse, with NaN and both Infs.
  double troubled(Index rarity) {
    if (!one_in(rarity)) return 0;
    return one_in(4) ? random_.pick(std::array{HUGE_VAL, -HUGE_VAL, std::nan("")}) : std::pow(10, 9 * uniform());
  }
};

TEST_P(ConvolveAccuracy, HoldsForNoise) {
  expect_bound_for([this](const Spot&) { return random_.normal(); });
}

TEST_P(ConvolveAccuracy, HoldsAfterAMainBang) {
  expect_bound_for([](const Spot& at) { return std::sin(0.7 * at.column) * (at.across < 0.02 ? 1e7 : 1); });
}

TEST_P(ConvolveAccuracy, HoldsForNoiseBetweenEchoes) {
  expect_bound_for([this](const Spot& at) {
    const double delay = std::fmod(at.column, 700) - 20;
    return random_.normal() + 50 * std::sin(0.7 * at.column) * std::exp(-delay * delay / 200);
  });
}

/// The quiet between the echoes falls through the levels at which a transform's error begins to matter.
TEST_P(ConvolveAccuracy, HoldsBetweenEchoesThatTheKernelCompresses) {
  const auto chirp = [](double column) { return std::cos(0.6 * column + 0.002 * column * column); };
  for (const Geometry& geometry : {Geometry{{20'000}, {256}}, {{20'000}, {1000}}}) {
    for (const DType type : {kFloat32, DType{Scalar::float32, true}}) {
      const auto taps = static_cast<double>(geometry.taps[0]);
      const Array input = make(geometry.samples, type, [&](const Spot& at) {
        const double delay = std::fmod(at.column, 3.5 * taps);
        return (delay < taps ? chirp(taps - 1 - delay) : 0) + random_.normal() * std::pow(10, -1 - 4 * at.across);
      });
      const Array kernel = make(geometry.taps, kFloat32, [&](const Spot& at) { return chirp(at.column); });
      expect_bound(input, {kernel, random_.pick(kShapeWords)}, {"fft"});
    }
  }
}

/// Samples and taps are both large on average, yet every other output weighs almost nothing.
TEST_P(ConvolveAccuracy, HoldsWhereLargeSamplesFallBetweenLargeTaps) {
  const auto comb = [this](const Spot& at) { return (1 + uniform()) * (std::fmod(at.column, 2) == 0 ? 1 : 1e-6); };
  for (const Geometry& geometry : kGeometries) {
    for (const bool complex : {false, true}) {
      const Array input = make(geometry.samples, {Scalar::float32, complex}, comb);
      expect_bound(input, {make(geometry.taps, kFloat32, comb), random_.pick(kShapeWords)}, {"fft"});
    }
  }
}

TEST_P(ConvolveAccuracy, HoldsFarFromHotPixels) {
  expect_bound_for([this](const Spot&) { return one_in(3000) ? std::pow(10, 20 * uniform()) : 1; });
}

TEST_P(ConvolveAccuracy, HoldsForSparseCounts) {
  expect_bound_for([this](const Spot&) { return one_in(1500) ? std::round(60000 * uniform()) : 0; });
}

TEST_P(ConvolveAccuracy, HoldsInDarkRegions) {
  expect_bound_for([this](const Spot& at) { return at.radius < 0.4 ? 1000 + 30 * random_.normal() : 0; });
}

TEST_P(ConvolveAccuracy, HoldsThroughADecayOverManyDecades) {
  expect_bound_for([this](const Spot& at) { return random_.normal() * std::pow(10, -16 * at.across); });
}

TEST_P(ConvolveAccuracy, HoldsBesideAToneThatTheKernelStops) {
  expect_bound_for([this](const Spot& at) {
    return at.across < 0.3 ? 1.3 * std::cos(std::numbers::pi * at.column) : uniform() * std::pow(10, -5 * at.across);
  });
}

TEST_P(ConvolveAccuracy, HoldsNearOverflowAndUnderflow) {
  expect_bound_for([this](const Spot&) { return 1e35 * uniform(); }, Scalar::float32);
  expect_bound_for([this](const Spot&) { return 1e-37 * random_.normal(); }, Scalar::float32);
  for (const double scale : {1e304, 1e-307}) {
    const Array input = make({3000}, kFloat64, [&](const Spot& at) { return at.across < 0.5 ? scale * uniform() : 0; });
    expect_bound(input, {make({300}, kFloat64, tap_patterns()[0])}, {"fft"});
  }
}

TEST_P(ConvolveAccuracy, HoldsForTapsThatNoFloatHolds) {
  for (const double scale : {1e-50, 1e50}) {
    const Array input = make({900}, kFloat32, [&](const Spot&) { return uniform() / std::sqrt(scale); });
    const Array kernel = make({90}, kFloat64, [&](const Spot&) { return uniform() * scale; });
    expect_bound(input, {kernel}, {"auto", "direct", "fft"});
  }
}

TEST_P(ConvolveAccuracy, GivesNanAndInfTheValuesOfTheDirectSum) {
  for (const Geometry& geometry : kGeometries) {
    for (const DType type : kWorkingTypes) {
      for (const Index rarity : {3, 300}) {
        const Array input = make(geometry.samples, type, [&](const Spot&) { return uniform() + troubled(rarity); });
        const Array kernel =
            make(geometry.taps, {type.scalar, random_.coin()}, tap_patterns()[random_.pick(std::array{0, 1, 4})]);
        expect_bound(input, {kernel, random_.pick(kShapeWords), random_.pick(kBoundaryWords)}, {"fft"});
      }
    }
  }
  const Array logarithms = make({90, 100}, kFloat32, [&](const Spot& at) { return at.radius < 0.5 ? -HUGE_VAL : 1; });
  expect_bound(logarithms, {make({15, 15}, kFloat32, tap_patterns()[1])}, {"fft"});
}

TEST_P(ConvolveAccuracy, HoldsHoweverTheInputIsCut) {
  for (const Geometry& geometry : {Geometry{{2500}, {90}}, {{40, 45}, {7, 8}}, {{9, 10, 11}, {3, 2, 4}}}) {
    for (const char* boundary : kBoundaryWords) {
      const Array input = make(geometry.samples, kFloat32, [&](const Spot&) { return troubled(100); });
      const Array kernel = make(geometry.taps, kFloat32, tap_patterns()[1]);
      expect_bound(input, {kernel, random_.pick(kShapeWords), boundary}, {"fft"}, true);
    }
  }
}

/// A GPU redoes blocks in double only for kernels as large as these.
TEST_P(ConvolveAccuracy, HoldsForSparseDataUnderAHugeKernel) {
  for (const Geometry& geometry :
       {Geometry{{150'000}, {66'000}}, {{420, 350}, {257, 258}}, {{60, 56, 70}, {41, 40, 42}}}) {
    for (const char* shape : {"same", "valid"}) {
      const Array input = make(geometry.samples, {Scalar::float32, random_.coin()},
                               [&](const Spot&) { return one_in(30'000) ? std::pow(10, 9 * uniform()) : 0; });
      expect_bound(input, {make(geometry.taps, kFloat32, tap_patterns()[1]), shape}, {"fft"});
    }
  }
}

/// Near the ends of a `full` result, only a tapered kernel's tail falls on the data.
TEST_P(ConvolveAccuracy, HoldsAtTheRimOfAFullResult) {
  for (const Geometry& geometry : {Geometry{{2500}, {1024}}, {{60, 75}, {33, 40}}, {{10, 11, 12}, {7, 8, 9}}}) {
    for (const DType type : kWorkingTypes) {
      const Array input = make(geometry.samples, type, [&](const Spot&) { return random_.normal(); });
      const Array kernel = make(geometry.taps, {type.scalar, random_.coin()},
                                [](const Spot& at) { return std::exp(-5 * at.radius * at.radius); });
      for (const char* boundary : {"zero", "symmetric"}) expect_bound(input, {kernel, "full", boundary}, {"fft"});
    }
  }
}

TEST_P(ConvolveAccuracy, HoldsWhereOnlyTheWingsReachAHotPixel) {
  for (const double background : {0.0, 1.0}) {
    Array input = make({70, 80}, kFloat64, [&](const Spot&) { return background; });
    input.at({0, 1}) = 1e30;
    expect_bound(input, {make({21, 21}, kFloat64, tap_patterns()[2]), "valid"}, {"auto", "separable", "fft"});
  }
}

TEST_P(ConvolveAccuracy, HoldsThroughSeparatePasses) {
  const Array input =
      make({200, 230}, kFloat32, [&](const Spot&) { return one_in(4000) ? std::pow(10, 9 * uniform()) : 0; });
  expect_bound(input, {make({151, 160}, kFloat32, tap_patterns()[2])}, {"auto", "separable"});
  const Convolution nearly{make({15, 15}, kFloat32, tap_patterns()[3])};
  expect_bound(input, nearly, {"auto"});
  EXPECT_TRUE(fails_with("not separable", [&] { run(convolve_table(nearly, "separable", arrays_), input); }));
}

TEST_P(ConvolveAccuracy, HoldsOverVeryLongDirectSums) {
  const auto constant = [](const Spot&) { return 0.1; };
  for (const Geometry& geometry : {Geometry{{1'000'002}, {1'000'000}}, {{16'001, 2, 2}, {16'000, 2, 2}}}) {
    const Array input = make(geometry.samples, kFloat32, constant);
    expect_bound(input, {make(geometry.taps, kFloat32, constant), "valid"}, {"direct"});
  }
}

TEST_P(ConvolveAccuracy, CostsLittleMoreForSparseOrHoledData) {
  const std::string table = convolve_table({make({127, 127}, kFloat32, tap_patterns()[1])}, "auto", arrays_);
  const auto cost = [&](const Pattern& pattern) {
    const Array input = make({600, 600}, kFloat32, pattern);
    const std::clock_t start = std::clock();
    run(table, input);
    return std::clock() - start;
  };
  // Tap by tap, each takes hundreds of times as long.
  const std::clock_t limit = 20 * cost([&](const Spot&) { return uniform(); });
  EXPECT_LT(cost([&](const Spot&) { return one_in(50'000) ? 1 : 0; }), limit);
  EXPECT_LT(cost([&](const Spot&) { return one_in(10) ? NAN : uniform(); }), limit);
}

/// Noise leaves nearly every output uncertain, and cells clear them. Beside the loud half they must not.
TEST_P(ConvolveAccuracy, HoldsUnderABroadKernelOfThreeAxes) {
  for (const Shape& taps : {Shape{12, 13, 14}, Shape{3, 25, 26}}) {
    for (const double quiet : {1.0, 1e-2, 1e-4}) {
      const Array input = make({8, 27, 60}, {Scalar::float32, quiet == 1e-2},
                               [&](const Spot& at) { return random_.normal() * (at.across < 0.2 ? 1 : quiet); });
      expect_bound(input, {make(taps, kFloat32, tap_patterns()[1]), "same", random_.pick(kBoundaryWords)}, {"fft"});
    }
  }
}

TEST_P(ConvolveAccuracy, CostsLittleMoreForNoiseThanForAnImageUnderAWidePsf) {
  const std::string table = convolve_table({make({40, 40, 40}, kFloat32, tap_patterns()[1])}, "auto", arrays_);
  const auto cost = [&](double offset) {
    const Array input = make({90, 90, 90}, kFloat32, [&](const Spot&) { return offset + random_.normal(); });
    run(table, input);
    return report_.busy(Phase::compute);
  };
  // Without cells, noise takes over ten times as long.
  EXPECT_LT(std::min(cost(0), cost(0)), 4 * cost(10));
}

REFOCAL_ON_EACH_BACKEND(ConvolveAccuracy);

}  // namespace
}  // namespace refocal::test
