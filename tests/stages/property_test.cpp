// Whatever the streams, chunk size, threads, caps and method, the result is the definition's.

#include "tests/stages/stage_fixture.hpp"

namespace refocal::test {
namespace {

/// Half are integers, so that halos also pass through a conversion.
Array random_input(const Shape& shape, Random& random) {
  Array input = Array::random({shape, random.pick(kWorkingTypes)}, random);
  if (random.coin()) return input;
  input.spec.dtype.scalar = Scalar::int16;
  for (Number& value : input.values) value = {std::round(100 * value.real()), std::round(100 * value.imag())};
  return input;
}

reference::Convolution random_convolution(const ArraySpec& input, bool separable, Random& random) {
  std::vector<std::size_t> axes = random.permutation(input.rank());
  axes.resize(random.between(1, std::min<Index>(std::ssize(axes), 3)));
  const DType dtype{Scalar::float64, random.coin()};
  Shape shape;
  for (std::size_t i = 0; i < axes.size(); ++i) shape.push_back(random.between(1, axes.size() == 1 ? 40 : 7));
  Array kernel = Array::random({shape, dtype}, random);
  if (separable) {
    Array lines = Array::random({{3, 40}, dtype}, random);
    for_each_position(whole(shape), [&](const Shape& tap) {
      kernel.at(tap) = 1;
      for (Index axis = 0; axis < std::ssize(tap); ++axis) kernel.at(tap) *= lines.at({axis, tap[axis]});
    });
  }
  return {kernel, random.pick(std::array{"same", "full", "valid"}),
          random.pick(std::array{"zero", "replicate", "symmetric", "reflect", "circular"}), random.coin(), axes};
}

reference::AngularSpectrum random_focus(Random& random) {
  std::vector<double> distances(random.between(1, 4));
  for (double& distance : distances) distance = 1e-5 * random.normal();
  return {5e-7, 1e-6, 0.7e-6, distances, distances.size() > 1, random.pick(std::array{"none", "zero", "replicate"})};
}

class Property : public StageTest {
 protected:
  void expect_under_random_settings(const std::string& toml, const Array& input, const Array& expected,
                                    Random& random) {
    const Lowering lowering = lower(toml, input.spec, arrays_);
    EngineSettings settings{.device = {GetParam()},
                            .threads = random.between(1, 5),
                            .streams = random.between(1, 8),
                            .chunk_bytes = Index{1} << random.between(4, 16)};
    if (random.coin()) {
      const MemoryUse least = min_memory(lowering.graph);
      settings.device_memory = least.device + (Index{1} << random.between(10, 17));
      settings.host_memory = least.host + (Index{1} << random.between(10, 17));
    }
    Engine own(settings);
    EXPECT_TRUE(matches(run(own, lowering, input, settings), expected)) << toml;
    EXPECT_LE(plan_.peak.device, settings.device_memory.value_or(kUnlimited));
  }
};

TEST_P(Property, OfConvolutions) {
  for (Index seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Shape shape(random.between(1, 4));
    for (Index& extent : shape) extent = random.between(1, std::array{1500, 90, 20, 9}.at(shape.size() - 1));
    const Array input = random_input(shape, random);
    const bool separable = random.coin();
    const reference::Convolution options = random_convolution(input.spec, separable, random);
    const Array expected = reference::convolve(input, options);
    for (const char* method : {separable ? "separable" : "auto", "direct", "fft"}) {
      expect_under_random_settings(convolve_table(options, method, arrays_), input, expected, random);
    }
  }
}

TEST_P(Property, OfAConvolutionThenAFocus) {
  for (Index seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Shape shape{random.between(1, 5), random.between(1, 24), random.between(1, 24)};
    const Array input = random_input(shape, random);
    reference::Convolution convolution = random_convolution(input.spec, random.coin(), random);
    convolution.shape = "same";
    const reference::AngularSpectrum focus = random_focus(random);
    expect_under_random_settings(
        convolve_table(convolution, random.pick(std::array{"auto", "fft"}), arrays_) + focus_table(focus), input,
        reference::focus(reference::convolve(input, convolution), focus), random);
  }
}

TEST_P(Property, OfHalosWiderThanAChunk) {
  const Array input = Array::random({{6, 32}, kFloat64}, random_);
  for (const char* boundary : {"zero", "replicate", "symmetric", "reflect", "circular"}) {
    const reference::Convolution options{Array::random({{5, 1}, kFloat64}, random_), "full", boundary};
    const Lowering lowering = lower(convolve_table(options, "direct", arrays_), input.spec, arrays_);
    EXPECT_TRUE(matches(run(engine(), lowering, input, {.device_memory = min_memory(lowering.graph).device}),
                        reference::convolve(input, options)));
    EXPECT_EQ(plan_.passes.at(0).tile[0], 1);
  }
}

REFOCAL_ON_EACH_BACKEND(Property);

}  // namespace
}  // namespace refocal::test
