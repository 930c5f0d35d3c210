#include <numbers>

#include "tests/stages/stage_fixture.hpp"
#include "tests/support/expect.hpp"

namespace refocal::test {
namespace {

using namespace std::complex_literals;
using reference::Convolution;

const std::string kConvolve = "[[stage]]\ntype = 'convolve'\n";

Array line(std::vector<Number> values, DType dtype = kFloat32) {
  return {{{std::ssize(values)}, dtype}, std::move(values)};
}

class Convolve : public StageTest {
 protected:
  void expect_each_method(const Array& input, const Convolution& options, const Array& expected) {
    for (const char* method : {"auto", "direct", "fft"}) {
      EXPECT_TRUE(matches(run(convolve_table(options, method, arrays_), input), expected))
          << method << ", " << options.shape << ", " << options.boundary << ", kernel "
          << options.kernel.spec.describe();
    }
  }

  void expect_each_method(const Array& input, const Convolution& options) {
    expect_each_method(input, options, reference::convolve(input, options));
  }

  Array random(const Shape& shape, DType dtype = kFloat32) { return Array::random({shape, dtype}, random_); }

  /// The kernel that these options give, as the response to an impulse.
  Array taps_of(const std::string& options, std::size_t rank) {
    return run(kConvolve + "shape = 'full'\n" + options, {{Shape(rank, 1), kFloat64}, {1}});
  }

  std::vector<std::string> steps_for(const std::string& options, const Shape& shape) {
    std::vector<std::string> names;
    for (const Node& node : lower(kConvolve + options, {shape, kFloat32}, arrays_).graph.nodes)
      names.push_back(node.step->signature().name);
    return names;
  }
};

TEST_P(Convolve, PlacesAnEvenKernelAsMatlabDoes) {
  const Array input = line({-1, 2, 3, -2, 0, 1, 2});
  const Array kernel = line({2, 4, -1, 1});
  expect_each_method(input, {kernel}, line({15, 5, -9, 7, 6, 7, -1}));
  expect_each_method(input, {kernel, "full"}, line({-2, 0, 15, 5, -9, 7, 6, 7, -1, 2}));
  expect_each_method(input, {kernel, "valid"}, line({5, -9, 7, 6}));
}

TEST_P(Convolve, FlipsTheKernelAlongEachAxisAndDoesNotConjugateIt) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Shape shape{1, 1, 1};
    shape[axis] = 3;
    expect_each_method({{shape, kFloat32}, {0, 1, 0}}, {.kernel = line({1, 2, 3}), .axes = {axis}},
                       {{shape, kFloat32}, {1, 2, 3}});
  }
  expect_each_method(line({0, 1, 0}), {line({1i}, kComplex64)}, line({0, 1i, 0}, kComplex64));
  expect_each_method(line({0, 1, 0}), {.kernel = line({1i, 2, 3}, kComplex64), .correlate = true},
                     line({3, 2, -1i}, kComplex64));
}

TEST_P(Convolve, FoldsEachBoundaryForAKernelLargerThanTheInput) {
  for (const char* boundary : {"zero", "replicate", "symmetric", "reflect", "circular"}) {
    for (const char* shape : {"same", "full", "valid"})
      expect_each_method(random({10, 3}), {random({10, 10}), shape, boundary});
  }
}

TEST_P(Convolve, TakesEveryPairOfTypesAcrossTileEdges) {
  for (const DType input : kWorkingTypes) {
    for (const bool complex_kernel : {false, true}) {
      const DType kernel{input.scalar, complex_kernel};
      expect_each_method(random({2, 37, 300}, input), {random({4, 11}, kernel), "same", "symmetric"});
      expect_each_method(random({2, 1100}, input), {random({150}, kernel), "full"});
      expect_each_method(random({19, 21}, input), {random({45, 37}, kernel), "same", "circular"});
    }
  }
}

TEST_P(Convolve, TakesEveryWidthOfKernel) {
  const Array input = random({9, 140});
  for (Index width = 1; width <= 35; ++width) {
    const Convolution options{random({3, width})};
    EXPECT_TRUE(matches(run(convolve_table(options, "direct", arrays_), input), reference::convolve(input, options)))
        << width;
  }
}

TEST_P(Convolve, TakesEverySizeOfBlockThatAGpuFuses) {
  const auto expect_by_fft = [&](Array input, const Convolution& options) {
    if (random_.coin()) input.values.at(input.values.size() / 3) = std::nan("");
    EXPECT_TRUE(matches(run(convolve_table(options, "fft", arrays_), input), reference::convolve(input, options)))
        << input.spec.describe() << ", kernel " << options.kernel.spec.describe();
  };
  for (const DType type : {kFloat32, kComplex64}) {
    for (const auto& [samples, taps] : {std::pair{400, 9}, {3500, 257}, {4000, 300}, {7000, 600}, {7000, 1100}})
      expect_by_fft(random({samples}, type), {random({taps}), "same", "reflect"});
    expect_by_fft(random({20, 150}, type), {random({5, 3}), "full"});
    expect_by_fft(random({2, 190, 23}, type), {random({3, 4}, kComplex64), "same", "circular"});
    expect_by_fft(random({230, 120}, type), {random({18, 19}), "valid"});
    expect_by_fft(random({70, 3, 60}, type), {.kernel = random({4, 3}), .axes = {0, 2}});
  }
  expect_by_fft(random({9000}), {random({2100}), "valid"});
  const AsOnAnOlderGpu older;
  expect_by_fft(random({100, 90}), {random({18, 19}), "valid"});
}

TEST_P(Convolve, WorksAlongAnyAxesInAnyOrder) {
  expect_each_method(random({20, 18, 3}), {.kernel = random({3, 4}), .axes = {0, 1}});
  expect_each_method(random({9, 40}), {.kernel = random({5}), .axes = {0}});
  expect_each_method(random({7, 8, 9}), {random({2, 3, 4}), "full", "reflect"});
  expect_each_method(random({2, 4, 2, 5, 2, 6, 2}), {.kernel = random({2, 3, 4}), .axes = {5, 1, 3}});
}

TEST_P(Convolve, LetsANonFiniteSampleSpoilOnlyItsFootprint) {
  for (const double bad : {std::nan(""), HUGE_VAL}) {
    Array signal = random({1000});
    signal.at({400}) = bad;
    const Convolution options{random({200})};
    const Array expected = reference::convolve(signal, options);
    ASSERT_EQ(std::ranges::count_if(expected.values, [](Number value) { return !is_finite(value); }), 200);
    expect_each_method(signal, options, expected);
    Array image = random({2, 30, 40}, kComplex64);
    image.at({1, 0, 20}) = bad;
    expect_each_method(image, {random({3, 5}), "same", "circular"});
  }
}

TEST_P(Convolve, DoesNotOverflowInTheInputsType) {
  expect_each_method(line({255, 255}, {Scalar::uint8}), {line({1, 1}), "full"}, line({255, 510, 255}));
}

TEST_P(Convolve, StaysAccurateOverALongSumOfLikeTerms) {
  const Array input = line(std::vector<Number>(40'010, 0.1F));
  expect_each_method(input, {line(std::vector<Number>(40'000, 0.3F)), "valid"});
}

TEST_P(Convolve, GivesEmptyResultsAndZerosForEmptyInput) {
  for (const char* shape : {"same", "full", "valid"}) {
    expect_each_method(random({0, 5}), {random({3}), shape});
    expect_each_method(random({4, 0}), {random({2, 3}), shape, "replicate"});
  }
}

TEST_P(Convolve, FindsThatAKernelIsSeparable) {
  const Array input = random({6, 30, 31}, kComplex64);
  const Array factor = random({3, 1, 1}, kComplex64);
  const Array plane = reference::convolve(random({1, 13, 1}), {random({12}), "full"});
  const Convolution options{reference::convolve(factor, {plane, "full"}), "full", "replicate", true};
  for (const char* method : {"auto", "separable"}) {
    EXPECT_TRUE(matches(run(convolve_table(options, method, arrays_), input), reference::convolve(input, options)));
    EXPECT_EQ(plan_.graph.nodes.size(), 3U);
  }
  EXPECT_TRUE(fails_with("not separable", [&] { run(convolve_table({random({3, 3})}, "separable", arrays_), input); }));
}

TEST_P(Convolve, PicksTheMethodByTheKernelsSize) {
  using Names = std::vector<std::string>;
  const Shape frames{8, 1024, 1024};
  EXPECT_EQ(steps_for("kernel = { box = 3 }", frames), Names{"convolve 3 x 3 (direct)"});
  EXPECT_EQ(steps_for("kernel = { box = [15, 501] }", frames), (Names{"convolve 15 (direct)", "convolve 501 (fft)"}));
  EXPECT_EQ(steps_for("kernel = " + arrays_.add(random({41, 41})), frames), Names{"convolve 41 x 41 (fft)"});
}

TEST_P(Convolve, MakesGaussiansAsFspecialDoes) {
  Array small = taps_of("kernel = { gaussian = 0.5 }", 2);
  ASSERT_EQ(small.spec.shape, (Shape{3, 3}));
  EXPECT_NEAR(small.at({0, 0}).real(), 0.0113437, 1e-7);
  EXPECT_NEAR(small.at({1, 1}).real(), 0.6193470, 1e-7);
  EXPECT_EQ(taps_of("kernel = { gaussian = [1, 2, 0.4] }", 3).spec.shape, (Shape{5, 9, 3}));
  EXPECT_EQ(taps_of("kernel = { gaussian = 2, size = 4 }\naxes = [0]", 2).spec.shape, (Shape{4, 1}));
  EXPECT_TRUE(matches(taps_of("kernel = { gaussian = [1e-200], size = 4 }", 1), line({0, 0.5, 0.5, 0}, kFloat64)));
}

TEST_P(Convolve, MakesBoxesAndChirps) {
  EXPECT_TRUE(matches(taps_of("kernel = { box = [1, 4] }", 2), {{{1, 4}, kFloat64}, {0.25, 0.25, 0.25, 0.25}}));
  // The phase is n * n / 8 turns.
  const Number eighth = std::polar(1.0, std::numbers::pi / 4);
  EXPECT_TRUE(matches(taps_of("kernel = { chirp = [0, 1e6], duration = 4e-6, sample_rate = 1e6 }", 1),
                      line({1, eighth, -1, eighth}, kComplex128)));
}

REFOCAL_ON_EACH_BACKEND(Convolve);

TEST(ConvolveOptions, WarnOfMixingColours) {
  NamedArrays arrays;
  const auto warnings = [&](const std::string& options, const Shape& shape) {
    return lower(kConvolve + "kernel = { box = 3 }\n" + options, {shape, kFloat32}, arrays).warnings;
  };
  EXPECT_TRUE(mentions(warnings("", {480, 640, 3}).at(0), "axes = [-3, -2]"));
  EXPECT_TRUE(warnings("axes = [-3, -2]", {480, 640, 3}).empty());
  EXPECT_TRUE(warnings("", {3, 480, 640}).empty());
}

TEST(ConvolveOptions, AllowALongKernelOnALongAxis) {
  NoArrays arrays;
  const std::string options = kConvolve + "kernel = { box = [200000] }\n";
  const ArraySpec input{{100'000, 2}, kFloat32};
  EXPECT_EQ(lower(options + "axes = [0]", input, arrays).result().spec, input);
  EXPECT_TRUE(fails_with("along an axis of 2 samples", [&] { lower(options, input, arrays); }));
}

TEST(ConvolveOptions, AreRefusedWithTheCause) {
  NamedArrays arrays;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "p.toml:1: convolve needs kernel"},
      {"kernel = []", "p.toml:3: kernel is empty"},
      {"kernel = [[1, 2], [3]]", "differ in length"},
      {"kernel = [1, 'two']", R"(must be a finite number, not "two")"},
      {"kernel = [1, nan]", "must be a finite number, not nan"},
      {"kernel = " + arrays.add(line({1, HUGE_VAL})), "NaN or Inf at [1]"},
      {"kernel = [[[[1]]]]", "1 to 3 axes"},
      {"kernel = [[[1]]]", "needs at least 3 axes, but its input has only 2 (8 x 8 float32)"},
      {"kernel = [1]\naxes = [2]", "from -2 to 1, not 2"},
      {"kernel = [[1]]\naxes = [1, -1]", "one axis twice"},
      {"kernel = [[1, 2], [3, 4]]\naxes = [1]", "axes must be a list of 2"},
      {"kernel = { gaussian = -1 }", "gaussian must be a positive number"},
      {"kernel = { gaussian = 1e300 }", "gaussian must be below"},
      {"kernel = { gaussian = 1e6 }", "has 4000001 taps along an axis of 8 samples"},
      {"kernel = { gaussian = 1, size = [3, 1e7] }", "has 10000000 taps"},
      {"kernel = { box = 1e7 }\naxes = [0]", "has 10000000 taps"},
      {"kernel = { chirp = [1, 2], duration = 1, sample_rate = 1e7 }", "has 10000000 taps"},
      {"kernel = { gaussian = 1, sise = 3 }", R"(did you mean "size"?)"},
      {"kernel = { gausian = 1 }", "has { gausian }"},
      {"kernel = { box = 10000 }\nmethod = 'direct'", "beyond the limit"},
      {"kernel = { chirp = [1, 2], duration = 1e-9, sample_rate = 1 }", "has 0 taps"},
      {"kernel = 'missing'", "p.toml:3: kernel: no such array"},
      {"kernel = [1]\nshape = 'Full'", R"("same", "full" or "valid", not "Full")"}};
  for (const auto& [options, words] : cases) {
    EXPECT_TRUE(fails_with(words, [&] { lower(kConvolve + options, {{8, 8}, kFloat32}, arrays); }));
  }
}

}  // namespace
}  // namespace refocal::test
